import base64
import struct

import compressed_rtf
import pytest

from tests.support.containers import compound_file, mail, outlook_item, zip_of
from wsb.readers.formats.mail.letter import ENCRYPTED, MAX_LOGO_BYTES

TOLLS = b"bridge,toll\nAlder,14\nBirch,23\n"
TABLE = "<table><tr><th>Dock</th><th>Cranes</th></tr><tr><td>East</td><td>4</td></tr></table>"


def texts(document):
    by_file = {}
    for passage in document.passages:
        by_file[passage.sheet] = f"{by_file.get(passage.sheet, '')}\n\n{passage.text}".strip()
    return by_file


def test_headers_and_body_are_decoded_and_an_attachment_is_read(read):
    message = mail("Péage révisé", "x" * 71 + " 8250000 £", {"péages.csv": TOLLS})
    message["To"], message["Cc"] = "Zoë Marsh <zoe@example.org>", "al@example.org"
    message["Date"] = "Fri, 07 Feb 2031 10:30:00 +0100"
    document = read(message.as_bytes(), "a.eml")

    assert texts(document)[None].splitlines() == [
        "Subject: Péage révisé",
        "From: ines@example.org",
        "To: Zoë Marsh <zoe@example.org>",
        "Cc: al@example.org",
        "Date: Fri, 07 Feb 2031 10:30:00 +0100",
        "Attachments: péages.csv",
        "",
        "x" * 71 + " 8250000 £",
    ]
    assert [(table.sheet, table.data["toll"].to_pylist()) for table in document.tables] == [
        ("[péages.csv]", [14, 23])
    ]
    assert document.problems == ()


def test_the_body_comes_once_with_its_tables_and_logos_are_no_problem(read):
    message = mail("Cranes", "Counted today: East 4")
    message.add_alternative(f"<p>Counted today</p>{TABLE}<img src='cid:logo'>", subtype="html")
    message.get_payload()[1].add_related(b"\x89PNG\0", "image", "png", cid="<logo>", filename="logo.png")
    document = read(message.as_bytes(), "a.eml")

    assert texts(document)[None].count("Counted today") == 1
    assert "Small pictures, not read: logo.png" in texts(document)[None]
    assert (document.tables[0].data.to_pylist(), document.problems) == ([{"Dock": "East", "Cranes": 4}], ())


def test_the_plain_body_is_read_if_the_html_has_no_words(read):
    message = mail("Cranes", "East has 4")
    message.add_alternative("<html><body><img src='a.png'></body></html>", subtype="html")

    assert "East has 4" in texts(read(message.as_bytes(), "a.eml"))[None]


def test_sloppy_headers_are_read_or_reported(read):
    assert texts(read("Content-Transfer-Encoding: base64 \n\nVGVh", "a.eml")) == {None: "Tea"}
    stray = read("Subject: Hot\nand strong\nContent-Transfer-Encoding: base64\n\nVGVh", "a.eml")
    assert "not decoded" in stray.problems[0].reason


def test_a_large_pasted_picture_is_not_taken_for_a_logo(read):
    message = mail("Screenshot", "See below")
    message.add_related(b"\0" * (MAX_LOGO_BYTES + 1), "image", "png", cid="<shot>")

    assert '"attachment.png" in it was not read' in read(message.as_bytes(), "a.eml").problems[0].reason


@pytest.mark.parametrize(
    ("charset", "encoding", "words"),
    [
        ("iso-8859-2", "iso-8859-2", "Żuraw stoi w Łebie"),
        ("iso-2022-jp", "iso-2022-jp", "倉庫は休みです"),
        ("iso-8859-1", "cp1252", "Señal: 40 €"),
        ("us-ascii", "utf-8", "Señal: 40 €"),
        ("no-such-charset", "utf-8", "Señal: 40 €"),
    ],
)
def test_text_is_decoded_whether_its_charset_is_right_or_not(read, charset, encoding, words):
    data = words.encode(encoding)
    word = f"=?{charset}?B?{base64.b64encode(data).decode()}?="
    top = f"Subject: {word}\nContent-Type: text/plain; charset={charset}\nFrom: ".encode()

    assert texts(read(top + data + b"\n\n" + data, "a.eml")) == {
        None: f"Subject: {words}\nFrom: {words}\n\n{words}"
    }


def test_a_text_attachment_has_the_charset_and_the_name_that_its_headers_give(read):
    top = b'Content-Type: text/plain; charset=iso-8859-7; name="=?utf-8?Q?=CF=80.txt?="\n\n'

    assert texts(read(top + "Ναι".encode("iso-8859-7"), "a.eml"))["[π.txt]"] == "Ναι"


def test_flowed_lines_are_joined(read):
    message = b"Content-Type: text/plain; format=flowed; delsp=yes\n\nPay 73 \n500 by  \nMay.\n-- \nInes"

    assert texts(read(message, "a.eml")) == {None: "Pay 73500 by May.\n-- \nInes"}


def test_forwarded_mail_keeps_its_attachments_and_a_bad_one_costs_nothing_else(read):
    message = mail("Fwd", "See this", {"torn.xlsx": b"PK\3\4 torn", "winmail.dat": b"\x78\x9f\x3e\x22\0"})
    message.add_attachment(mail("Tolls 1/2", "As promised", {"pack.zip": zip_of({"tolls.csv": TOLLS})}))
    document = read(message.as_bytes(), "a.eml")

    assert list(texts(document)) == [None, "[Tolls 1-2.eml]", "[Tolls 1-2.eml/pack.zip/tolls.csv]"]
    torn, winmail = document.problems
    assert torn.reason.startswith('"torn.xlsx" in it was not read: it is damaged')
    assert winmail.reason.startswith('"winmail.dat" in it was not read: it is Outlook')


@pytest.mark.parametrize(
    "rest",
    [
        "Content-Type: application/pkcs7-mime; name=smime.p7m\n\nMIAG",
        "Content-Type: multipart/encrypted; boundary=b\n\n--b\n\nVersion: 1\n--b\n\nhQEM\n--b--",
        "\n-----BEGIN PGP MESSAGE-----\nhQEM",
    ],
)
def test_encrypted_mail_is_reported(read, rest):
    document = read(f"Subject: Wages\n{rest}", "a.eml")

    assert (texts(document), document.problems) == ({None: "Subject: Wages"}, (ENCRYPTED,))


def test_mail_that_ends_early_is_reported(read):
    document = read(mail("Tolls", "Attached", {"tolls.csv": TOLLS * 9}).as_bytes()[:-100], "a.eml")

    assert any("ends too early" in problem.reason for problem in document.problems)


@pytest.mark.parametrize("name", ["a.mbox", "Inbox"])
def test_each_message_of_a_mailbox_stands_by_itself(read, name):
    start = b"From ines@example.org Fri Feb  7 10:30:00 2031\n"
    first = b"Subject: One\n\n>From Monday on.\n\nFrom Friday too.\nThanks\n\n"
    found = texts(read(start + first + start + mail("Two", "Here", {"tolls.csv": TOLLS}).as_bytes(), name))

    assert list(found) == ["[message 1]", "[message 2]", "[message 2/tolls.csv]"]
    assert found["[message 1]"] == "Subject: One\n\nFrom Monday on.\n\nFrom Friday too.\nThanks"


def test_a_mailbox_keeps_a_first_message_after_a_byte_order_mark(read):
    document = read("\ufeffFrom a 10:30\nSubject: One\n\nFrom b 10:31\nSubject: Two\n", "a.mbox")

    assert list(texts(document).values()) == ["Subject: One", "Subject: Two"]


def test_mail_is_recognised_without_a_suffix_and_other_text_is_not_taken_for_it(read):
    assert (
        texts(read("Message-ID: <1@a>\nSubject: =?utf-8?Q?Th=C3=A9?=\n\nHot", "17."))[None]
        == "Subject: Thé\n\nHot"
    )
    for name, text in {"note": "From Ines\nNote: hot", "Point.msg": "float64 x"}.items():
        assert texts(read(text, name)) == {None: text}


@pytest.mark.parametrize("name", ["page.mht", "page.doc"])
def test_a_page_saved_as_one_file_gives_its_text_alone(read, name):
    parts = [
        f"Content-Type: text/html\n\n{TABLE}",
        "Content-Type: image/png\n\nPNG",
        "Content-Type: text/css\n\np{}",
    ]
    top = "MIME-Version: 1.0\nContent-Type: multipart/related; boundary=b\n"
    document = read("\n--b\n".join([top, *parts]) + "\n--b--", name)

    assert (texts(document), document.problems) == ({None: "| Dock | Cranes |\n| East | 4 |"}, ())


def outlook_message(properties, *attachments, header_bytes=32, **storages):
    storages |= {f"__attach_version1.0_#{at:08X}": each for at, each in enumerate(attachments)}
    return outlook_item(properties, header_bytes, **storages)


def test_an_outlook_message_gives_its_people_its_body_and_all_that_is_attached(read):
    forwarded = outlook_message({0x0037001F: "Earlier", 0x1000001F: "The ferry is late."}, header_bytes=24)
    copied = outlook_item({0x3001001F: "Zoë Marsh", 0x39FE001F: "zoe@example.org", 0x0C150003: 2})
    message = outlook_message(
        {
            0x0037001F: "Péage",
            0x0C1A001F: "Ines Roe",
            0x0C1F001F: "/O=FIRM/CN=INES",
            0x00390040: 135_725_058_000_000_000,
            0x1000001F: "Dock East has 4",
            0x10130102: TABLE.encode(),
        },
        outlook_item({0x3707001F: "tolls.csv", 0x37010102: TOLLS}),
        outlook_item({}, **{"__substg1.0_3701000D": forwarded}),
        outlook_item({0x3707001F: "plan.xlsx"}),
        **{"__recip_version1.0_#00000000": copied},
    )
    document = read(compound_file(message), "a.msg")

    assert texts(document)[None].splitlines()[:4] == [
        "Subject: Péage",
        "From: Ines Roe",
        "Cc: Zoë Marsh <zoe@example.org>",
        "Date: Wed, 05 Feb 2031 04:30:00 +0000",
    ]
    assert "has 4" not in texts(document)[None]
    assert texts(document)["[Earlier.msg]"] == "Subject: Earlier\n\nThe ferry is late."
    assert [table.sheet for table in document.tables] == [None, "[tolls.csv]"]
    assert document.problems[0].reason.startswith('"plan.xlsx" in it was not read')


def test_an_old_outlook_message_is_decoded_by_its_code_page(read):
    message = outlook_message({0x3FFD0003: 1251, 0x3FDE0003: 38598, 0x1000001E: "Да, 5 €\0".encode("cp1251")})

    assert texts(read(compound_file(message), "a.msg")) == {None: "Да, 5 €"}


def test_an_outlook_body_in_rich_text_keeps_its_marks(read):
    rtf = compressed_rtf.compress(rb"{\rtf1\ansi The toll is {\strike 31} 27.}")
    message = outlook_message({0x1000001F: "The toll is 31 27.", 0x10090102: rtf})

    assert texts(read(compound_file(message), "a.msg")) == {None: "The toll is [struck out: 31] 27."}


def test_an_outlook_name_is_decoded_by_the_code_page_of_the_body_if_there_is_no_other(read):
    message = outlook_message({0x3FDE0003: 950, 0x0C1A001E: "Lin (林美惠)".encode("cp950")})

    assert texts(read(compound_file(message), "a.msg")) == {None: "From: Lin (林美惠)"}


def test_an_outlook_meeting_gives_its_time_and_place(read):
    names = {"__substg1.0_00030102": struct.pack("<IHHIHH", 0x820D, 6, 0, 0x8208, 6, 1)}
    fields = {0x001A001F: "IPM.Appointment", 0x80000040: 135_725_058_000_000_000, 0x8001001F: "Shed 2"}
    message = outlook_message(fields, **{"__nameid_version1.0": names})

    assert texts(read(compound_file(message), "a.msg")) == {
        None: "Start: Wed, 05 Feb 2031 04:30:00 +0000\nLocation: Shed 2"
    }


def test_an_outlook_contact_gives_its_fields(read):
    fields = {0x001A001F: "IPM.Contact", 0x3A08001F: "555 0142", 0x3A15001F: "3 Quay Road\r\nHull"}

    assert texts(read(compound_file(outlook_message(fields)), "a.msg")) == {
        None: "Phone: 555 0142\nAddress: 3 Quay Road, Hull"
    }
