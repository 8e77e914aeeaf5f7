"""Gold as people type it: each row is a question, its gold, answers that are right, and some that are not."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wsb.datasets.answer_types import infer_gold
from wsb.protocol.answers import Prediction
from wsb.protocol.errors import InputError
from wsb.protocol.questions import Gold, Question
from wsb.scoring.marks import needs_judge, score_against, score_prediction

NOTICE, COST, WHEN = "What is the notice period?", "What did it cost?", "When was it signed?"

UNITS = [
    (
        NOTICE,
        "30 days",
        "30|30 Days.|**30 days**|thirty days|30-day|30d|within 30 days|30 calendar days|about 30 days|"
        "thirty (30) days|30 (days)|30 days' notice|Answer: 30|30.0|720 hours|after 30 days|"
        "It is 30 days|30天",
        "30 weeks|31 days|3 days|300|$30|30%|not 30 days|30 or 60 days|30-60 days|more than 30 days|-30|"
        "30 million|days|1 month|30 days or 60|30 hours|",
    ),
    (NOTICE, "The notice period is 30 days.", "30|30 days|the notice period is 30 days", "60 days|30 weeks"),
    (NOTICE, "30 days (clause 4.2)", "30|30 days|30 days (clause 4.2)", "4.2|30 days (clause 5.1)"),
    (NOTICE, "10 business days", "10|10 days|10 working days|ten business days", "10 calendar days|10 weeks"),
    (NOTICE, "two weeks", "2|2 weeks|2 wks|14 days", "2 days|14|3 weeks|17 days"),
    (NOTICE, "1 year", "12 months|one year|1 yr|1", "17 months|1 month|12"),
    (NOTICE, "2 years 6 months", "2 years, 6 months|2 yrs 6 mos", "2 years|6 years 2 months"),
    (NOTICE, "10-15 days", "10 to 15 days|between 10 and 15 days|10–15", "10 days|15|10-16 days|10-15 weeks"),
    (
        "When is it due?",
        "within 30 days of delivery",
        "30|30 days|30 days after delivery",
        "30 days of order",
    ),
    ("When is it due?", "5 days before delivery", "5 days|5", "5 days after delivery"),
    ("What are the terms?", "Net 30", "net 30|30", "Net 60|Gross 30"),
    ("How many days' notice?", "30", "30 days|30|thirty", "30 weeks|31|30 million"),
    ("How many went to Milan?", "17 shipments", "17|17 shipment|17 late shipments", "17 pallets|18|17 kg"),
    ("How many went to Milan?", "17", "17 shipments|17.|seventeen|`17`", "16|17 or 18|17 thousand|not 17"),
    ("How heavy is it?", "1.5 t", "1.5 tonnes|1,5 t|1500 kg|1.5", "1.5 kg|1500|15 t"),
    ("How long is the ramp?", "5 m", "5 metres|5m|500 cm|5", "5 million|5 km|5 miles|5000000"),
    ("How cold is the store?", "-18 °C", "-18|−18°C|minus 18 degrees|-18 degrees Celsius", "18 °C|-18 °F"),
    ("What is the limit?", "80 km/h", "80|80 km per hour|80 kilometres an hour", "80 mph|80 km/s"),
    ("What is the quota?", "50 GB", "50|50GB|50 gigabytes", "50 MB|50 TB"),
    ("What is the rate?", "$40 per hour", "40|$40/h|40 USD hourly|$40", "$40 per day|€40 per hour|40 hours"),
    ("What is the surcharge?", "7.5%", "7.5|7.5 percent|7,5 %|7.50%|7.46|7.5 per cent", "7.6|75%|0.075|$7.5"),
    ("What was the change?", "2 percentage points", "2|2 pp", "2%|2 bps"),
    ("What was the change?", "5% increase", "5%|5|5 percent increase", "5% decrease|-5%"),
    ("What was the change?", "down 5%", "5%|down 5 percent", "up 5%"),
    ("What is the ratio?", "0.075", "7.5%|.075|0.0751", "7.5|0.75|0.08"),
]
BOUNDS = [
    (
        NOTICE,
        "within 30 days",
        "30|30 days|at most 30 days|up to 30 days|30 days or less",
        "at least 30 days",
    ),
    (
        NOTICE,
        "at least 12",
        "12|12 or more|minimum of 12|≥ 12|12+|no less than 12",
        "at most 12|under 12|<12",
    ),
    (NOTICE, "at most 12", "12|no more than 12|max. 12|<= 12", "at least 12|more than 12|exactly 12|> 12"),
    (COST, "over €2,500", "2500|more than EUR 2500|> €2500", "under €2,500|up to 2500"),
    (COST, "approx. $500", "500|~$500|roughly 500 dollars", "600|less than $500"),
    ("How often?", "every 6 months", "6 months|6", "within 6 months|every 6 weeks"),
    (WHEN, "by 3 March 2024", "2024-03-03|no later than March 3, 2024", "after 3 March 2024"),
]
AMOUNTS = [
    (
        "What was the revenue?",
        "87,750,000",
        "87750000|$87.75 million|87.75M|87 750 000|87.750.000|88 million|87,400,000|8.775e+07|8775万",
        "84,000,000|87,300,000|87.75|87.75 billion|-87,750,000|90 million",
    ),
    ("What was the revenue?", "87751234", "87750000|87.8m", "84000000"),
    (
        COST,
        "$1.2 million",
        "1200000|1.2M|$1.2m|1,234,567|USD 1.2 mn|1.2|1,150,000|$1,200k|0.0012 billion",
        "1.2 billion|€1.2 million|1,250,000|1.2k|1,200|12 million",
    ),
    (COST, "$1.20 million", "1,204,000", "1,234,567"),
    (COST, "$1,200.50", "1200.5|1,200.50 USD|US$1200.50|1201|\\$1,200.50", "€1,200.50|1,200.50 GBP|1210|1.2"),
    (COST, "1.200,50 €", "1200.50|EUR 1,200.50|1200.5 euros", "$1200.50|1.2"),
    (COST, "2.500 €", "2500|€2,500", "250"),
    (COST, "USD 300", "$300|300 dollars|300 U.S. dollars", "CAD 300|C$300|£300"),
    (COST, "£40", "40 pounds|GBP 40", "€40|40 kg"),
    (COST, "€5k", "5000|5,000 EUR|5 thousand", "5 million|500"),
    (COST, "(1,200)", "-1200|-$1,200|($1,200)|$-1,200", "1200"),
    (
        "What was capex, in USD millions?",
        "1577",
        "1,577|$1,577 million|1.577bn|1577000000",
        "1577 billion|€1577",
    ),
    ("What is the average?", "4.3", "4.33|4.25|4.349", "4.35|4.2|4"),
    ("What is the average?", "4.30", "4.3|4.304|4.32", "4.33"),
    ("What is the average?", "12", "12.4|11.5", "12.5|11.4"),
    ("How many failed?", "0", "0|zero|0.0", "1|-1"),
    ("How many failed?", "2023", "2,023|2024", "2040"),
    ("How many are there?", "one hundred and twenty", "120", "100|20"),
    ("What is the total for invoice number 7?", "48213", "48,200", "47000"),
    ("What is the account balance?", "48213", "48200", "47000"),
    ("Which rate applies?", "7.5", "7.50|7.52", "7.6"),
    ("What came in?", "48213", "48213|$48,200|48.2k", "48214"),
]
NAMES = [
    (
        "What is the zip of the Berlin office?",
        "10115",
        "10115.|**10115**|ZIP 10115",
        "10551|10116|10,116|10115.2",
    ),
    ("What is the postal code of the site with the highest total?", "10115", "10115", "10116"),
    ("Wie lautet die Postleitzahl?", "10115", "10115", "10116"),
    ("What is the cost centre?", "41000", "41000", "41001|41k"),
    ("What is the invoice number of the largest sale?", "45001000", "#45001000|No. 45001000", "45001001"),
    ("Which order was lost?", "48213", "Order 48213|48,213", "48214|not 48213|48213-B|48213A"),
    ("What does the proxy listen on?", "8080", "8080|port 8080", "8081"),
    ("Name the agent.", "007", "007", "7|07|0007"),
    ("When did it open?", "2023", "in 2023|FY2023|2023.", "2024|2022|before 2023|2023-24|2023.4"),
    ("What is the deadline?", "2030", "2030", "2031"),
    ("Which version do we run?", "3.10", "v3.10|version 3.10|Python 3.10", "3.1|3.11|3.100|3.10.1"),
    ("What do we run?", "v2.10", "2.10|V2.10", "2.1|2.11"),
    ("What do we run?", "1.2.10", "v1.2.10", "1.2.1|1.2|1.2.100|2.1.10"),
    ("What do we run?", "PostgreSQL 15.4", "postgresql 15.4|15.4", "PostgreSQL 15.41|MySQL 15.4"),
    ("What is the host?", "10.0.0.12", "`10.0.0.12`", "10.0.0.13|10.0.0.120"),
    ("What broke?", "INC-727", "inc-727.|INC–727", "INC-728|727|INC-7270|PRB-727"),
    ("What is the IBAN?", "DE89 3704 0044 0532 0130 00", "de89370400440532013000", "DE89370400440532013001"),
    ("Where do we pay?", "GB29NWBK60161331926819", "GB29 NWBK 6016 1331 9268 19", "GB29 NWBK 6016"),
    ("What is on the card?", "4000 1234 5678 9010", "4000123456789010", "4000123456789011"),
    ("What is the postcode?", "SW1A 1AA", "SW1A1AA", "SW1A 1AB"),
    ("What were the scores?", "1 2", "1 2", "12"),
    ("Which seat?", "12B", "12b", "12|12C|12 billion"),
    ("Who makes it?", "3M", "3m", "3|3000000|3 million"),
    ("What is the phone number?", "+49 30 1234567", "+49 (30) 123-4567", "+49 30 1234568"),
    ("What is the address?", "221 Baker Street", "221 baker street.", "221|222 Baker Street|Baker Street"),
    ("Which report?", "2023 budget", "the 2023 Budget", "2023|2024 budget"),
    ("What is the standard?", "ISO 9001", "iso 9001", "ISO 9002|DIN 9001"),
    ("What is the cover?", "24/7", "24/7.", "24|24/5"),
    ("Which file?", "2024-03-03_notes.md", "`2024-03-03_notes.md`", "2024-03-03|2024-03-03_notes.txt"),
]
DATES = [
    (
        WHEN,
        "2024-03-04",
        "4 March 2024|March 4, 2024|Mar. 4th, 2024|4th of March, 2024|04.03.2024|4/3/2024|03/04/24|2024/3/4|"
        "4-Mar-24|Monday, 4 March 2024|on 4 March 2024.|2024-03-04 00:00:00|2024-03-04T09:30:00Z|20240304|"
        "4.3.24|4. März 2024|2024年3月4日|the 4th of March 2024|04MAR2024|4 de marzo de 2024",
        "3 April 2024|2024-04-03|03.04.2024|4 March 2023|March 2024|4 March|2024|5 March 2024|"
        "before 4 March 2024|4 March 2024 or 5 March 2024",
    ),
    (WHEN, "13/04/2024", "April 13, 2024|04/13/2024", "2024-04-14"),
    (WHEN, "03/04/2024", "3/4/2024|3 April 2024|4 March 2024", "04/03/2024|5 March 2024"),
    (
        WHEN,
        "March 2024",
        "Mar 2024|2024-03|03/2024|in March of 2024",
        "March 2023|April 2024|2024|1 March 2024",
    ),
    (WHEN, "3 March", "March 3rd|3 Mar|2025-03-03", "4 March|March|3"),
    (WHEN, "September", "Sept.|in September", "October|9"),
    (WHEN, "Q3 2024", "2024-Q3|third quarter of 2024", "Q4 2024|Q3 2023|2024"),
    (WHEN, "14:30", "2:30 pm|2.30pm|14:30:00|at 14:30 UTC", "2:30 am|14:31|14"),
    (WHEN, "9 am CET", "09:00|9:00 a.m.", "9 pm|09:00 UTC"),
    (WHEN, "2024-03-04 14:30", "4 March 2024 at 2:30 pm|2024-03-04T14:30", "4 March 2024|2024-03-04 15:30"),
    (
        WHEN,
        "1 May 2024 to 3 June 2024",
        "2024-05-01 - 2024-06-03|from May 1, 2024 to June 3, 2024",
        "1 May 2024",
    ),
]
WORDS = [
    (
        "Who signs?",
        "Finance controller.",
        'finance controller|**Finance Controller**|_finance controller_|"Finance controller"|'
        "- Finance controller|the finance controller!|[Finance controller](roles.md)|## Finance controller|"
        "**Finance** controller",
        "Finance|controller|not the finance controller|Finance controller or CFO|Finance director",
    ),
    ("Who signs?", "**Anna Müller** (finance)", "Anna Müller|Anna Muller", "Anna|finance|Anna Miller"),
    ("Who signs?", "Dr. Ana Ruiz", "Ana Ruiz|Dr Ana Ruiz|Prof. Dr. Ana Ruiz", "Ana|Dr. Ana Diaz|Dr."),
    ("Who signs?", "Mr Beck", "Beck|Mr. Beck", "Mrs Beck"),
    ("Who signs?", "Ana Ruiz", "Ms. Ana Ruiz", "Ms. Ruiz"),
    ("Who is paged?", "on-call engineer", "the on call engineer", "engineer"),
    ("Which flag?", "`standby_enabled`", "standby_enabled", "standby|standby_disabled"),
    ("What is the address?", "ops@example.com", "<ops@example.com>", "ops@example.org"),
    ("Which order?", "48213.0", "48213", "48214"),
    ("Which language?", "C++", "c++.", "C|C#"),
    ("What is the rating?", "A-", "a-", "A|A+"),
    ("Which plan?", "Plan A", "plan a", "Plan|Plan B"),
    ("Who ships it?", "Smith & Sons Ltd.", "Smith and Sons Ltd", "Smith"),
    ("Is it insured?", "Yes.", "yes|**Yes**|true|Yes, since March.", "no|No, it is not|Yes and no|maybe"),
    ("Is it insured?", "No", "no.|False", "yes|No idea|None"),
    ("Is it insured?", "Yes, up to €500", "yes|Yes, up to 500 euros", "no|Yes, up to €900"),
    (
        "Which file, and how many rows?",
        "a.csv; 3000",
        'a.csv, 3,000|["a.csv", 3000]',
        "3000; a.csv|3000|b.csv; 3000",
    ),
    ("Which order, and how many crates?", "48213; 30", "48213; 30 crates", "48214; 30"),
]
LISTS = [
    (
        "Which depots closed?",
        "Lyon, Basel and Venlo.",
        'Venlo, Lyon, Basel|["basel", "Lyon", "Venlo"]|- **Lyon**\n- Basel\n- Venlo|'
        "1. Lyon\n2. Basel\n3. Venlo|"
        "Lyon; Basel; Venlo.|Lyon, Basel, and Venlo|['Lyon', 'Basel', 'Venlo']",
        "Lyon, Basel|Lyon, Basel, Venlo, Turin|Lyon, Basel, Venla|Lyon, Lyon, Lyon",
    ),
    ("Which depots closed?", "Lyon; Basel", "Basel, Lyon", "Basel"),
    ("Which carriers?", ["Smith and Sons", "Lyon, Sud"], "Lyon, Sud and Smith and Sons", "Smith, Lyon"),
    ("Which orders were lost?", [48213, 48215], "48215,48213|[48213.0, 48215]", "48214, 48215"),
    ("List the plans.", ["Plan A", "Plan B"], "plan b, plan a", "Plan A, Plan C"),
    ("List the fees.", "$1,200, $300", "300, 1200|$1,201 and $300", "€1,200, $300|$1,300"),
    ("List the terms.", ["30 days", "30 weeks"], "30, 30 days", "30 days, 30 days"),
    (
        "List the dates.",
        "March 3, 2024, April 5, 2024",
        "2024-04-05; 3 Mar 2024|April 5, 2024, March 3, 2024",
        "2024-03-03",
    ),
    ("In which years did it flood?", "2019, 2021", "2021 and 2019", "2020, 2021"),
    ("List the versions.", "[3.10, 3.9]", "3.9, 3.10|[3.9, 3.10]", "3.9, 3.1"),
]
ROWS = [*UNITS, *BOUNDS, *AMOUNTS, *NAMES, *DATES, *WORDS, *LISTS]


def gold_of(question, typed):
    answer, answer_type, inferred = infer_gold(question, typed)
    return Gold(id="q", answer=answer, answer_type=answer_type, inferred=inferred)


@pytest.mark.parametrize(("question", "typed", "right", "wrong"), ROWS, ids=[str(row[1]) for row in ROWS])
def test_right_answers_score_and_wrong_ones_do_not(question, typed, right, wrong):
    gold = gold_of(question, typed)

    assert [each for each in (typed, gold.answer, *right.split("|")) if score_against(gold, each) < 1] == []
    partly = 0.99 if gold.answer_type == "list" else 0
    assert [each for each in wrong.split("|") if score_against(gold, each) > partly] == []


def test_a_list_scores_the_f1_of_its_items():
    gold = gold_of("List the fees.", "$1,200, $300, $50")

    assert score_against(gold, "1200, $70") == pytest.approx(2 * 1 / (2 + 3))


@pytest.mark.parametrize(
    ("typed", "answer", "cause"),
    [
        ("30 days", "Kestrel needs 30 days from us", "wrong_form"),
        ("30 days", "30 weeks", "wrong_answer"),
        ("30 days", "30 days or 60 days", "wrong_answer"),
        ("at least 30", "at most 30", "wrong_answer"),
        ("87,750,000", "84,000,000", "wrong_answer"),
        ("€650/day", "€650/hour", "wrong_answer"),
        ("€650/day", "They charge €650 per hour", "wrong_answer"),
        ("€650/day", "They charge €650 per day", "wrong_form"),
        ("USD 650", "They charge $650 now", "wrong_form"),
        ("27 days per year", "27 days per month", "wrong_answer"),
        ("within 30 days of delivery", "30 days of order", "wrong_answer"),
        ("17 shipments", "17 pallets", "wrong_answer"),
        ("30 days", "more than 30 days", "wrong_answer"),
        ("7.5%", "0.075", "wrong_form"),
        ("The river was too low for any loaded barge to pass in August", "Low water", "unjudged"),
    ],
)
def test_a_near_miss_or_a_contradiction_is_not_called_a_matter_of_form(typed, answer, cause):
    prediction = Prediction(question="q", status="answered", answer=answer, cited=("a.md",))

    score = score_prediction(Question(id="q", text="", workspace="w"), gold_of(NOTICE, typed), prediction)

    assert score.cause == cause


def answered(answer):
    return Prediction(question="q", status="answered", answer=answer, cited=("a.md",))


@pytest.mark.parametrize(
    ("question", "typed"),
    [
        ("What about damaged goods?", "Email the claims desk and attach the photos"),
        ("What are the steps?", "Email the desk and attach the photos"),
        ("What should I do if I lose my badge?", "Tell reception immediately"),
        ("How do I reset my password?", "Through the self-service portal"),
        ("Why was it late?", "Low water"),
        ("When is a refund refused?", "If the seal is broken"),
        ("What's the action item?", "Review fleet plan"),
        ("What changed?", "Chargebacks doubled in 2022"),
        ("What is the travel policy?", "Economy class only on flights under six hours"),
        ("Can I fly business?", "No, it is never allowed"),
    ],
)
def test_short_prose_passes_as_it_is_and_in_other_words_goes_to_a_judge(question, typed):
    asked, gold = Question(id="q", text=question, workspace="w"), gold_of(question, typed)
    reworded = answered("The same, put another way")

    same = score_prediction(asked, gold, answered(f"{typed.lower()}."))

    assert (same.answer, same.flags) == (1, ())
    assert score_prediction(asked, gold, reworded).cause == "unjudged"
    assert score_prediction(asked, gold, reworded, anchors_met=[True]).answer == 1


@pytest.mark.parametrize(
    ("question", "typed"),
    [
        *((row[0], row[1]) for row in ROWS),
        ("Who approves it?", "the head of the regional sales team"),
        ("What is her title?", "Head of learning and development"),
        ("What is the book called?", "Who Moved the Cheese"),
        ("What is the supplier?", "Bank of the West"),
        ("What is the status?", "Partly approved"),
        ("How is the chair called?", "Ana de la Cruz"),
        ("Which carrier?", "Kestrel Haulage limited"),
        ("What is the policy name?", "Code of conduct"),
        ("How is it shipped?", "By air"),
        ("How do I file it?", "Form 27B"),
        ("When is it due?", "30 days after the invoice is received"),
    ],
)
def test_names_titles_and_values_need_no_judge(question, typed):
    assert not needs_judge(gold_of(question, typed), answered("something else"))


def test_the_opposite_of_a_yes_or_no_needs_no_judge():
    assert not needs_judge(gold_of("Can I fly business?", "No, it is never allowed"), answered("Yes"))


def test_gold_with_a_stated_type_keeps_the_benchmarks_rules_and_its_sealed_form():
    stated = Gold(id="q", answer=87_750_000, answer_type="number")

    assert score_against(stated, 84_000_000) == 1
    assert score_against(Gold(id="q", answer="30 days"), "30") == 0
    assert "inferred" not in stated.as_json()


PIECES = [*"0123456789 .,-/:;%$€()[]*_`'\"\n٣²İß年万e", "e+99", " m", "May", "days", "ſix", "over ", "9" * 45]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=10).map("".join).filter(str.strip)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.sampled_from([NOTICE, COST, WHEN, "List them."]), TEXTS, TEXTS)
def test_any_text_gets_a_score(question, typed, answer):
    try:
        gold = gold_of(question, typed)
    except InputError:
        return

    assert 0 <= score_against(gold, answer) <= 1
    assert score_against(gold, gold.answer) == 1
