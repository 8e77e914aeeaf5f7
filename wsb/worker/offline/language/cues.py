"""The vocabulary of each general operation, in English and Chinese."""

import re

Cue = re.Pattern[str]


def cue(phrases: str) -> Cue:
    """Any of the comma-separated phrases, as whole words. A final `+` allows a plural."""
    words: list[str] = []
    others: list[str] = []
    for phrase in sorted((phrase.strip() for phrase in phrases.split(",")), key=len, reverse=True):
        body = re.escape(phrase.removesuffix("+")).replace(r"\ ", r"[\s-]") + "s?" * phrase.endswith("+")
        is_word = phrase.isascii() and phrase[0].isalpha()
        (words if is_word else others).append(body)
    # The words share one pair of borders, which are most of what a pattern costs to compile.
    whole_words = [rf"(?<![a-z0-9_])(?:{'|'.join(words)})(?![a-z0-9_])"] if words else []
    return re.compile("|".join([*others, *whole_words]), re.IGNORECASE)


# What a question talks about.
FILE = cue(
    "file+, filename+, document+, doc+, source+, input+, attachment+, material+, write up+, paper+, pdf+,"
    "spreadsheet+, workbook+, csv+, artifact+, 文件, 文档, 材料"
)
MANY_FILES = cue(
    "files, filenames, file names, documents, docs, sources, inputs, attachments, materials, papers, pdfs,"
    "spreadsheets, workbooks, csvs, artifacts, checklist, manifest, everything, 哪些"
)
WORKSPACE = cue("task, workspace, folder, directory, handoff, checklist, 任务, 工作区")
PREPARING = cue(
    "need+, needed, require+, required, prerequisite+, necessary, gather, collect, collected, prepare, ready,"
    "start, starting, begin, set, setting, depend+, rely, relies, available, on hand, include+, included,"
    "work, job, team, complete, list, dependencies, should i, should we, send, hand over, 需要, 输入"
)
SHEET = cue("sheet+, worksheet+, tab+, 工作表")
MANY_SHEETS = cue("sheets, worksheets, tabs")
TABLE = cue("table+, tabular, spreadsheet+, workbook+, csv+, dataset+, 表格")
COLUMN = cue("column+, field+, heading+, header+, attribute+, 列, 字段")
MANY_COLUMNS = cue("columns, fields, headings, headers, attributes")
ROW = cue("row+, record+, entry, entries, line+, cells, 行, 记录")
VALUE = cue("value+, entry, figure, a number, which number, what number, 值")
PROSE = cue("states, stated, says, said, document, notes, policy, manual, memo, paper, write up, text")
ABOUT = cue(
    "mention+, mentioning, mentioned, about, discuss, discusses, describe+, cover+, define+, explain+, says,"
    "states, talks, 提到"
)
REFERS = cue("mention+, mentioned, refer+, reference+, referenced, referring, link+, cite+, point to, 引用")
SHARED = cue(
    "also, both, in common, common to, share+, shared, overlap+, overlapping, cross check, cross reference,"
    "too, as well, same value, repeats a, repeats an, intersection, 同时, 也, 共同"
)
MATCHING = cue("match, matches, matching, appear+, occur+, found in, present in, turns up, shows up")
NAMED_IN = cue("mention+, mentioned, named, cite+, cited, referenced, refers to, is about, identified, 提到")
FILE_TYPES = {
    cue("markdown, md"): (".md",),
    cue("text file+, txt"): (".txt",),
    cue("json"): (".json", ".jsonl"),
    cue("pdf+"): (".pdf",),
    cue("csv+"): (".csv",),
    cue("excel, workbook+, xlsx"): (".xlsx", ".xls", ".xlsm"),
    cue("spreadsheet+, tabular"): (".xlsx", ".xls", ".xlsm", ".ods", ".csv", ".tsv"),
    cue("word document+, word file+, docx"): (".docx", ".doc"),
    cue("powerpoint, presentations, slide decks, pptx"): (".pptx", ".ppt"),
    cue("python"): (".py",),
    cue("java"): (".java",),
    cue("image file+, png"): (".png", ".jpg", ".jpeg"),
}

# How it asks.
ASKING = cue(
    "what, which, who, whose, whom, where, when, how, name, give, report, tell, identify, find, list, state,"
    "return, provide, show, want, need, locate, count, answer, point me, 哪, 什么, 多少, 谁, 几"
)
QUESTION_WORD = cue("what, which, who, whose, whom, where, when, how, why, 哪, 什么, 多少, 谁, 几")
# `State the name` is a command, but in `which state` the same word is a subject.
COMMAND = re.compile(
    rf"(?i)(?:{ASKING.pattern})(?= (?:the|me|us|a|an|all|every|each|its|it|them|which|what|how|to)\b)"
)
WHICH = cue("which, who, whose, whom, name the, name every, list, identify the, 哪, 谁")
WHO = cue("who, whom, 谁")
TELLING = cue("tell, give, provide, return")
WHAT = cue("what, top, 什么")
WHEN = cue("when, 何时, 什么时候")
WHERE = cue(
    "where is, where's, where are, where does, where do, where did, where would, where should, where can,"
    "where in, where it, where that, but where, say where, remember where, somewhere, whereabouts, locate,"
    "track down, grep, search for, look for, looking for, i open, they open, came from, come from, one of,"
    "origin, which one, 哪里, 哪个, 哪份"
)
ONE_OF = cue("of, one, among, in")
LISTING = cue("list, all, every, each, enumerate, 哪些, 列出")
ASIDE = cue("leave out, ignore, round, say so, just the, give it, give its, be sure, no explanation, answer")
BACK_REFERENCE = cue("it, its, that, this, they, them, their, those, there, he, she")
FOLLOWING = cue("comes after, right after, just after, immediately after, follows, end of, comes next")
PRECEDING = cue("comes before, right before, just before, immediately before, precedes, preceding")
BETWEEN = cue("between")
# The end of a phrase's head: in `what is the total in the file`, no file is asked for.
PAST_THE_HEAD = cue("in, for, from, does, do, did, by, with, on, at, to, per, according, under, across")

# What it computes.
COUNT = cue(
    "how many, how often, number of, count, counted, tally, headcount, how large, how big, the size of,"
    "its size,"
    "frequency, cardinality, 多少, 几, 数量"
)
NUMBER = cue("number")
LABEL_NUMBER = cue("serial number, phone number, version number, reference number, account number, id number")
TALLY = cue("#, number of, no of, count, 数量")
YES_OR_NO = cue("yes or no, true or false")
LENGTH = cue("how long, longest, shortest, length")
SUM = cue(
    "total, totals, sum, summed, add up, added up, combined, altogether, overall, in all, all told,"
    "cumulative, aggregate, 合计, 总, 一共"
)
MEAN = cue("average, averaged, mean, avg, 平均")
MEDIAN = cue("median, 中位")
RANGE = cue("range, spread")
HIGH = cue(
    "maximum, max, highest, largest, greatest, biggest, most, top, peak, best, longest, heaviest, priciest,"
    "how high, how large does, how big does, upper, ceiling, leading, leads, tops out, 最大, 最高, 最多"
)
LOW = cue(
    "minimum, min, lowest, smallest, least, fewest, bottom, worst, shortest, cheapest, lightest, how low,"
    "最小, 最低, 最少"
)
LATE = cue("latest, newest, last, most recent, most recently, 最晚, 最近")
EARLY = cue("earliest, oldest, first, 最早")
SINGLE = cue("single, individual, any one")
FREQUENT = cue("common, commonly, frequent, frequently, most often, least often, popular, 常见")
DISTINCT = cue(
    "distinct, unique, different, separate, kinds of, types of, deduplicated, duplicate+, deduplicating,"
    "repeats, variety, cardinality, 不同, 去重, 种"
)
FILLED = cue(
    "non empty, nonempty, non blank, nonblank, non null, non missing, filled, filled in, populated,"
    "something, 非空"
)
EMPTY = cue("empty, blank+, null+, missing, without a, without an, no value, unfilled, lack+, 为空, 缺失")
NOT = cue(
    "not, isn't, aren't, don't, doesn't, excluding, exclude, except, other than, ignoring, ignore, skip,"
    "skipping, leaving out, leave out, removing, dropping, omitting, rather than, 不是"
)
PERCENT = cue("percent, percentage, share, 百分, 比例, 占比")
FRACTION = cue("proportion, fraction")
SHARE_OF = cue("percent of, percentage of, share of, proportion of, fraction of, 占比")
DIFFERENCE = cue("difference, gap, minus, by how much, how much more, how many more, how much higher, 差")
RATIO = cue("ratio, divided by, 比值")
EACH = cue("each, per, by, every")
AND = cue("and")
AND_MORE = re.compile(r"(?i)\b(?:and|with|plus)\s+(?:what|how|its|their|give|report|by how)\b")
COMPARISONS = {
    ">=": cue(
        "at least, no less than, no fewer than, greater than or equal to, since, on or after, >=, 至少"
    ),
    "<=": cue("at most, no more than, up to, less than or equal to, on or before, <=, 不超过"),
    ">": cue(
        "greater than, more than, higher than, larger than, longer than, later than, over, above, after,"
        "exceed+, exceeding, exceeded, >, 大于, 超过, 高于"
    ),
    "<": cue(
        "less than, fewer than, lower than, smaller than, shorter than, earlier than, under, below, before,"
        "<, 小于, 低于"
    ),
}
OPEN_ENDS = {
    ">=": cue("or more, or above, or higher, or greater, or later, and above, and up, 以上"),
    "<=": cue("or less, or fewer, or below, or lower, or earlier, and below, 以下"),
}
SIGNS = {">0": cue("positive"), "<0": cue("negative")}
# Steps that no operation takes, so that it is better to abstain.
BEYOND = cue(
    "growth, growing, grew, increase, decrease, compared to, correlation, trend, interpolate, per capita,"
    "standard deviation, variance, percentile, weighted, would be, collectively"
)
SUMMARIES = (SUM, MEAN, MEDIAN, HIGH, LOW, DISTINCT)
COMPUTING = (COUNT, DIFFERENCE, RATIO, *SUMMARIES)
OPERATIONS = (
    *(COUNT, FILLED, EMPTY, DIFFERENCE, RATIO, PERCENT, FRACTION, FREQUENT, LENGTH, RANGE, SINGLE),
    *(*OPEN_ENDS.values(), *COMPARISONS.values(), *SIGNS.values(), LATE, EARLY, *SUMMARIES, NOT),
)

# The kind of value that an answer from a document should be.
WANTS = {
    "percent": cue("percent, percentage, share, proportion, rate, margin, ratio, 百分, 率, 比例"),
    "date": cue("when, date, deadline, what day, 日期, 何时, 什么时候"),
    "name": cue("who, whom, whose, person, 谁"),
    "money": cue("amount, cost+, price, fee, how much, budget, pay, paid, spend, dollars, 金额, 费用"),
    "number": cue("how many, how long, how high, number, count, value, year, figure, 多少, 几"),
}
UNIT = cue("ms, second+, minute+, hour+, day+, week+, month+, year+, mg, kg, km, cm, mb, gb")

# Words that say nothing of a question's subject.
STOP = cue(
    "a, an, the, of, in, on, at, to, for, from, by, with, within, into, as, and, or, but, if, so, than, then,"
    "is, are, was, were, be, been, being, am, do, does, did, has, have, had, having, will, would, can, could,"
    "should, must, may, might, get+, got, go, goes, going, i, me, my, we, us, our, you, your, it, its, s, t,"
    "m, d, ve, ll, re, they, them, their, this, that, these, those, there, here, any, some, one, ones, all,"
    "each, every, per, across, among, between, during, up, out, many, much, please, just, exact, exactly,"
    "data, value+, number, recorded, listed, given, used, use+, using, required, needed, based, according,"
    "contain+, appear+, include+, shown, shows, under, where, only, still, answer, round, rounded, decimal+,"
    "places, fill+, blank, complete+, statement, reviewing, while,"
    "的, 是, 了, 在, 有, 个, 吗, 里, 中, 为, 数据"
)
