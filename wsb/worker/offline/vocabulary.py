"""Every English word that the Worker knows. Any other must be found in the workspace, or it abstains.

A word belongs here for its everyday meaning, never because some set of questions uses it.
"""


def _phrases(text: str) -> frozenset[str]:
    return frozenset(phrase.strip() for phrase in text.split(","))


# Grammar only. Words that can change an answer (not, or, each, per, before, who, why) are left out.
FUNCTION_WORDS = _phrases(
    "a, an, the, this, that, these, those, there, here, s, i, me, my, we, us, our, you, your, it, its, "
    "they, them, their, am, is, are, was, were, be, been, do, does, did, has, have, had, having, "
    "can, could, will, must, should, of, in, on, at, to, for, from, by, with, as, during, across, among, "
    "over, under, according, what, which, whose, where, please, just, only, exactly, altogether, overall"
)
# Verbs that link a question's parts and have next to no meaning of their own.
LIGHT_VERBS = _phrases(
    "give, given, tell, show, shows, shown, find, get, gets, got, go, goes, went, come, comes, came, "
    "take, takes, took, taking, use, using, belong, belongs, hold, holds, contain, contains, appear, "
    "appears, occur, occurs, exist, exists, listed, recorded, logged, written, "
    "calculate, compute"
)
FILLERS = FUNCTION_WORDS | LIGHT_VERBS
YES_OR_NO_OPENERS = _phrases("am, is, are, was, were, do, does, did, has, have, had")

FILE = _phrases("file, document, filename")
FILES = _phrases("files, documents, filenames")
WORKSPACE = _phrases("workspace, folder, directory, project")
LISTING = _phrases("list, all, every, name, names")
SHEET = _phrases("sheet, worksheet, tab, table")

# A file *mentions* a text; a text *appears* in a file.
MENTIONS = _phrases(
    "mention, mentions, say, says, state, states, contain, contains, include, includes, quote, quotes"
)
APPEARS = _phrases("appear, appears, occur, occurs, mentioned, stated, quoted, found, written")
TEXT = _phrases("text, word, words, phrase, sentence, statement, line, term, number, figure, value")
FILLING = _phrases("fill, fills, complete, completes, missing, blank, gap, following")

COMPARISONS = {
    ">": _phrases(
        ">, above, over, exceed, exceeds, exceeding, more than, greater than, higher than, larger than"
    ),
    "<": _phrases("<, below, under, less than, fewer than, lower than, smaller than"),
    ">=": _phrases(">=, at least"),
    "<=": _phrases("<=, at most, up to"),
}
# What a phrase asks of a table.
OPERATORS = {
    "count": _phrases("how many, how often, how many times, number of, count"),
    "amount": _phrases("how much"),
    "sum": _phrases("sum, total, totals, add up, combined"),
    "mean": _phrases("mean, average"),
    "max": _phrases("max, maximum, highest, largest, greatest, biggest, most"),
    "min": _phrases("min, minimum, lowest, smallest, least, fewest"),
    "minus": _phrases("minus"),
    "difference": _phrases("difference between, difference"),
    "distinct": _phrases("distinct, different, unique"),
    "between": _phrases("between"),
    "blank": _phrases("blank, blanks, empty, missing"),
    "not": _phrases(
        "not, non, no, other than, except, without, excluding, exclude, ignoring, ignore, omit, skip, "
        "leave out, leaving out, not counting, not including"
    ),
    "and": _phrases("and"),
    "or": _phrases("or"),
    "which": _phrases("which, what has"),
    "several": _phrases("list, all, every, values, names"),
    "rows": _phrases("row, rows, record, records, entry, entries"),
    "columns": _phrases("columns, fields, headings, headers"),
    "file": FILE,
    "filler": _phrases("table, data, column, field, value, name, =, equal, equals"),
}
# Words that end a column's name and that people leave out, besides those of one or two letters.
COLUMN_SUFFIXES = _phrases("name, pct, usd, eur, gbp")
