#!/bin/sh
# A Worker with no model: it searches for the question, and answers with the best passage and its file.
set -eu

string='"\([^"\\]\|\\.\)*"'  # of JSON, with its quotes
question=$(sed -n "s/^ *\"text\": \($string\).*/\1/p" "$WSB_QUESTION")
call="{\"name\": \"search\", \"arguments\": {\"query\": $question, \"k\": 1}}"
reply=$(wget -qO- --post-data "{\"jsonrpc\": \"2.0\", \"id\": 1, \"method\": \"tools/call\", \"params\": $call}" "$WSB_MCP_URL")

first() { printf '%s\n' "$reply" | grep -o "\"$1\":$string" | head -n 1 | cut -d: -f2-; }
printf '{"answer": %s, "files": [%s]}\n' "$(first text)" "$(first file)" > "$WSB_OUT/answer.json"
