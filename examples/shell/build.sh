#!/bin/sh
# A Builder in plain shell: one passage for each paragraph of each text file, and a list of all files.
set -eu
cd "$WSB_WORKSPACE"

{
    echo "# Files in this workspace"
    find . -type f | sort | sed 's|^\./|- |'
} > "$WSB_OUT/files.md"

find . -type f \( -name '*.md' -o -name '*.txt' -o -name '*.csv' \) -exec awk '
    function quoted(text) {
        gsub(/\\/, "&&", text)
        gsub(/"/, "\\\\&", text)
        gsub(/\n/, "\\n", text)
        gsub(/[[:cntrl:]]/, " ", text)
        return "\"" text "\""
    }
    BEGIN { RS = "" }
    { printf "{\"file\": %s, \"text\": %s}\n", quoted(substr(FILENAME, 3)), quoted($0) }
' {} + > "$WSB_OUT/passages.jsonl"
