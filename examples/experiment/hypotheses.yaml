# Three changes to the shipped workflow `single`. They are tried from the top.
- name: exact-spelling
  why: Filters miss rows whose values are spelled another way.
  targets: wrong_answer
  stage: analyze
  add: Before you filter on text, list the distinct values of that column and match them exactly.

- name: search-twice
  why: The first search often uses the question's words, not the document's.
  targets: not_retrieved
  stage: analyze
  replace: Work out the answer.
  with: Work out the answer. If a search finds nothing useful, search again in other words.

- name: more-steps
  targets: out_of_steps
  stage: analyze
  set: {steps: 16}
