// The list of questions. Users' text enters the page only as text nodes.

const PAGE_SIZE = 40;
const COLOURS = 8;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.flat().filter(Boolean));
  return node;
}

const colour = (builder) => `c${builder % COLOURS}`;

async function unpack(base64) {
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

function hasOutcome(question, wanted, builder) {
  const all = question.outcomes.filter(Boolean);
  const chosen = builder < 0 ? all : [question.outcomes[builder]].filter(Boolean);
  if (wanted === "") return builder < 0 || chosen.length > 0;
  if (wanted === "right") return chosen.some((outcome) => outcome.answer === 1);
  if (wanted === "missed") return chosen.some((outcome) => outcome.answer < 1);
  if (wanted === "split") return chosen.some((outcome) => all.some((other) => other.answer !== outcome.answer));
  return chosen.some((outcome) => outcome.causes.includes(wanted));
}

function matching(index, { words, workspace, origin, type, builder, outcome }) {
  const wanted = words.value.toLowerCase().split(/\s+/);
  return index.questions.filter((question) => {
    const text = [question.id, question.text, ...question.files].join(" ").toLowerCase();
    return (
      wanted.every((word) => text.includes(word)) &&
      ["", question.workspace].includes(workspace.value) &&
      ["", question.origin].includes(origin.value) &&
      ["", question.type].includes(type.value) &&
      hasOutcome(question, outcome.value, builder.selectedIndex - 1)
    );
  });
}

function describe(outcome, index) {
  if (!outcome) return ["missed", "·", "not scored"];
  if (outcome.answer === 1) return ["right", "✓", index.words.right];
  const causes = outcome.causes.map((cause) => index.causes[cause]).join("; ");
  return outcome.answer > 0 ? ["partly", "½", causes || index.words.partly] : ["missed", "✕", causes || "missed"];
}

function chip(outcome, builder, index) {
  const [kind, sign, meaning] = describe(outcome, index);
  const node = element("span", `chip ${kind} ${colour(builder)}`, sign);
  node.role = "img";
  node.title = `${index.builders[builder]}: ${meaning}`;
  return node;
}

function fileList(label, files, gold = []) {
  const tags = files.map((file) => element("code", gold.includes(file) ? "file gold" : "file", file));
  return files.length > 0 && element("p", "", element("span", "hint", label), tags);
}

function stepView(step) {
  return element(
    "li",
    step.error ? "error" : "",
    step.said && element("p", "said", step.said),
    step.call && element("code", "call", step.call),
    step.result && element("pre", "", step.result),
    element("small", "", step.facts.join(" · ")),
  );
}

function traceView(steps) {
  const label = `Trace, ${steps.length} ${steps.length === 1 ? "step" : "steps"}`;
  return element("details", "trace", element("summary", "", label), element("ol", "", steps.map(stepView)));
}

function attemptView(attempt, question, details, index) {
  const repeated = details.attempts.some((other) => other.trial > 1);
  const name = index.builders[attempt.builder] + (repeated ? `, trial ${attempt.trial}` : "");
  const verdict = element("span", attempt.good ? "mark good" : "mark", attempt.verdict);
  const anchors = attempt.anchorsMet.map((met, at) => `${met ? "✓" : "✕"} ${details.anchors[at] ?? "The gold answer"}`);
  return element(
    "article",
    `attempt ${colour(attempt.builder)}`,
    element("p", "", element("strong", "", name), verdict),
    element("p", "answer", attempt.answer),
    anchors.map((anchor) => element("small", "", anchor)),
    fileList("Cited", attempt.cited, question.files),
    fileList("Named, not seen", attempt.unseen),
    element("small", "", attempt.facts.join(" · ")),
    attempt.steps.length > 0 && traceView(attempt.steps),
  );
}

function detailsView(question, details, index) {
  const gold = element(
    "article",
    "attempt truth",
    element("p", "", element("strong", "", "Gold"), element("span", "hint", details.type)),
    element("p", "answer", details.gold),
    fileList("Evidence", question.files, question.files),
    fileList("Pages", details.pages),
    fileList("Evidence in no raw file", details.unmapped),
  );
  const attempts = details.attempts.map((attempt) => attemptView(attempt, question, details, index));
  return element("div", "attempts", gold, attempts);
}

function questionView(question, index, detailsOf) {
  const facts = [question.id, question.workspace, question.type, question.origin].filter(Boolean).join(" · ");
  const text = element("span", "asked", question.text, element("small", "", facts));
  const chips = element("span", "chips", question.outcomes.map((outcome, at) => chip(outcome, at, index)));
  const view = element("details", "question", element("summary", "", text, chips));
  const fill = async () => view.append(detailsView(question, await detailsOf(question), index));
  view.addEventListener("toggle", fill, { once: true });
  return view;
}

function setUpQuestions(section) {
  const parts = [".filters", ".questions", ".more", "output"];
  const [form, list, more, count] = parts.map((selector) => section.querySelector(selector));
  const index = JSON.parse(section.querySelector(".index").text);
  let packed;
  const detailsOf = (question) => {
    packed ??= JSON.parse(section.querySelector(".packed").text);
    return unpack(packed[index.questions.indexOf(question)]);
  };
  let matches = [];

  function showMore() {
    const next = matches.slice(list.children.length, list.children.length + PAGE_SIZE);
    list.append(...next.map((question) => questionView(question, index, detailsOf)));
    more.hidden = list.children.length === matches.length;
  }

  function filter() {
    matches = matching(index, form.elements);
    count.value = `${matches.length.toLocaleString("en")} of ${index.questions.length.toLocaleString("en")} questions`;
    list.replaceChildren();
    showMore();
  }

  function showWorkspace(workspace) {
    form.reset();
    form.elements.workspace.value = workspace;
    filter();
    form.scrollIntoView();
  }

  form.addEventListener("input", filter);
  form.addEventListener("submit", (event) => event.preventDefault());
  more.addEventListener("click", showMore);
  for (const button of section.querySelectorAll(".heat button")) {
    button.addEventListener("click", () => showWorkspace(button.value));
  }
  filter();
}

document.querySelectorAll(".results").forEach(setUpQuestions);
