"""An organiser with one tiny private unit, and a scripted Worker that answers only from what it is shown."""

from tests.support.artifacts import write
from tests.support.scripted import answer, call

QUIZ = {"Which word unlocks the cellar?": "quillwort", "Which word unlocks the attic?": "bladdernut"}
TERMS = 'name = "Spring Cup / 2"\nunits = ["house"]\nattempts = 2\nmodel = "scripted"\nfallback = "deny"\n'


def builder(*rooms):
    """The code of a Builder that keeps the files of these rooms."""
    return f"""import json
def build(workspace, out, unit):
    with (out / "passages.jsonl").open("w") as stream:
        for file in {[f"{room}.txt" for room in rooms]}:
            print(json.dumps({{"file": file, "text": (workspace / file).read_text()}}), file=stream)
"""


class Organiser:
    def __init__(self, wsb, server):
        self.wsb, self.server, self.folder = wsb, server, wsb.folder
        self.inbox, self.public = self.folder / "inbox", self.folder / "public"
        self.inbox.mkdir()
        write(self.folder / "house/cellar.txt", "Say quillwort at the cellar.")
        write(self.folder / "house/attic.txt", "Say bladdernut at the attic.")
        write(self.folder / "quiz.csv", "Question,Answer\n" + "".join(f"{q},{a}\n" for q, a in QUIZ.items()))
        wsb("import", "folder", "house", "--name", "house", "--questions", "quiz.csv")
        self.set_terms(TERMS)

    @staticmethod
    def script(request):
        if not request.turn:
            return call("search", query="say")
        known = (word for question, word in QUIZ.items() if question in request.text and word in request.text)
        return answer(next(known, "mumblegrass"))

    def set_terms(self, text):
        write(self.folder / "terms.toml", text)

    def receive(self, name, code):
        write(self.inbox / name, code)

    def __call__(self, *arguments, code=0):
        return self.wsb(*arguments, env=self.server.environment, code=code)

    def take(self, *flags, code=0):
        """Run the challenge, and return the status and attempt of each entrant."""
        self.done = self("challenge", "terms.toml", self.inbox, "--json", *flags, code=code)
        self.outcomes = {each["entrant"]: each for each in self.done.json["submissions"]}
        return {name: (each["status"], each["attempt"]) for name, each in self.outcomes.items()}

    @property
    def late(self):
        """Whether each bundle on the board is marked as built after release."""
        (board,) = self.done.json["leaderboard"]["boards"]
        return {row["bundle"].removesuffix(".bundle.json"): bool(row["post_release"]) for row in board}
