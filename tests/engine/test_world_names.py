"""Names in other scripts and orders, and fields with several columns, on small made-up files."""

import random

import pyarrow as pa
import pytest
from anyascii import anyascii

import linkage
from linkage.blocking.keys import available, key_values
from linkage.names.as_compared import (
    Named,
    Reason,
    grade_pairs,
    spelt_for_codes,
    spelt_for_search,
    words_found_in,
)
from linkage.names.codes import suggest_codes
from linkage.names.grades import Grade, grade_name
from linkage.prepare import prepare
from linkage.reading import SourceTable
from linkage.roles import propose_fields
from linkage.spec import Field, Role, Source, Spec
from linkage.standardise import standard_columns
from linkage.standardise.reading import LONGEST_COMPARED


def listed(text):
    """Names as (own script, romanisations...)."""
    return [tuple(entry.replace("_", " ").split(":")) for entry in text.split()]


RUSSIAN = (
    listed("""Юлия:Yulia:Iuliia Дмитрий:Dmitry:Dmitrii Сергей:Sergey:Sergei Елена:Elena:Yelena
    Алексей:Alexey:Aleksei Наталья:Natalya:Natalia Михаил:Mikhail:Mihail Ольга:Olga Юрий:Yuri:Iurii
    Андрей:Andrey:Andrei Татьяна:Tatyana:Tatiana Евгений:Evgeny:Yevgeniy Ксения:Xenia:Kseniia"""),
    listed("""Щербаков:Shcherbakov:Scherbakov Яковлев:Yakovlev:Iakovlev Иванов:Ivanov Попов:Popov
    Кузнецов:Kuznetsov Соловьёв:Solovyev:Solovev Зайцев:Zaytsev:Zaitsev Жуков:Zhukov Орлов:Orlov
    Хохлов:Khokhlov Чернов:Chernov:Tchernov Васильев:Vasilyev:Vasiliev Фёдоров:Fedorov"""),
)
HINDI = (
    listed("""राम:Ram सुनीता:Sunita:Suneeta लक्ष्मी:Lakshmi:Laxmi संजय:Sanjay पूजा:Pooja:Puja कमल:Kamal
    दीपक:Deepak:Dipak राजेश:Rajesh कृष्ण:Krishna अनिल:Anil गीता:Geeta:Gita मोहन:Mohan प्रिया:Priya"""),
    listed("""शर्मा:Sharma वर्मा:Verma:Varma यादव:Yadav गुप्ता:Gupta सिंह:Singh पटेल:Patel जोशी:Joshi
    मिश्रा:Mishra:Misra चौहान:Chauhan तिवारी:Tiwari:Tivari कुमार:Kumar ठाकुर:Thakur"""),
)
_ARABIC = listed("""محمد:Mohamed:Muhammad أحمد:Ahmed:Ahmad عبد_الله:Abdullah:Abd_Allah علي:Ali
    يوسف:Youssef:Yusuf خالد:Khaled:Khalid عبد_الرحمن:Abdel_Rahman:Abdulrahman حسن:Hassan:Hasan
    إبراهيم:Ibrahim مصطفى:Mostafa:Mustafa عثمان:Osman:Uthman طارق:Tarek:Tariq جمال:Gamal:Jamal
    الشريف:El_Sherif:Alsharif""")
ARABIC = _ARABIC, _ARABIC
KOREAN = (
    listed("""민수:Min-su:Minsoo 영희:Young-hee:Yeonghui 지성:Ji-sung:Jiseong 서연:Seo-yeon
    현우:Hyun_Woo 지은:Ji-eun 동현:Dong-hyun 수빈:Soo-bin:Subin 준호:Jun-ho:Joonho
    미경:Mi-kyung 태영:Tae-young"""),
    listed("김:Kim:Gim 이:Lee:Yi 박:Park 최:Choi 정:Jung:Jeong 강:Kang 조:Cho 윤:Yoon 신:Shin"),
)
CHINESE = (
    listed("""伟:Wei 薇:Wei 永阳:Yongyang:Yong_Yang 玲:Ling 华波:Huabo 建飞:Jianfei 娟丹:Juandan
    峰:Feng 敏兰:Minlan:Min-lan 浩:Hao 秀英:Xiuying 国文:Guowen"""),
    listed("王:Wang 汪:Wang 刘:Liu 吕:Lv:Lu 曾:Zeng 欧阳:Ouyang 张:Zhang 陈:Chen 李:Li 周:Zhou"),
)
SPANISH = (
    listed("José_Luis María Juan Ana Carmen Pedro Lucía Miguel Rosa_María Pablo Elena Diego"),
    listed("García López de_la_Cruz Pérez Muñoz del_Río Sánchez Romero Torres Vega Ortiz Castro"),
)
VIETNAMESE = (
    listed("Đào Hùng Lan Minh Tuấn Hương Phúc Thảo Quang Ngọc Khánh Sơn"),
    listed("Nguyễn Trần Lê Phạm Hoàng Võ Đỗ Bùi Đặng"),
)


def table(**columns):
    return SourceTable("file.csv", pa.table({k: pa.array(v, "string") for k, v in columns.items()}))


def files(names, census, survey, homes=120):
    """Two files of the same people, whom only their names tell from their housemates.

    `census` and `survey` make a record's name columns from a first name and two surnames.
    """
    draw, rows = random.Random(1), ([], [])
    for home in range(homes):
        surnames, age = draw.sample(names[1], 2), draw.randrange(5, 70)
        for first in draw.sample(names[0], 3):
            own = (first, *surnames)
            latin = [draw.choice(name[1:] or name) for name in own]
            for side, write in zip(rows, (census, survey), strict=True):
                facts = {"id": f"P{len(side)}", "household_id": f"H{home}", "age": str(age)}
                written = write([name[0] for name in own], latin, draw)
                side.append({**facts, "cluster": str(home // 8), **written})
    return [SourceTable("file.csv", pa.Table.from_pylist(side)) for side in rows]


def own(pattern, **more):
    columns = {"name": pattern} if pattern else more
    return lambda names, latin, draw: {k: v.format(*names) for k, v in columns.items()}


def latin(pattern, **more):
    return lambda names, latin, draw: own(pattern, **more)(latin, latin, draw)


def either(*writers):
    return lambda names, latin, draw: draw.choice(writers)(names, latin, draw)


PARTS = {"first_name": "{0}", "last_name": "{1}"}
TWO_COLUMNS = {"nombre": "{0}", "primer_apellido": "{1}", "segundo_apellido": "{2}"}
WRITINGS = {
    "Cyrillic and Latin": (RUSSIAN, own("{1} {0}"), latin(None, **PARTS)),
    "Cyrillic in either order": (RUSSIAN, *[either(own("{0} {1}"), own("{1} {0}"))] * 2),
    "Devanagari and Latin": (HINDI, either(own("{0} {1}"), own("श्री {0} {1}")), latin("{0} {1}")),
    "Devanagari": (HINDI, own(None, **PARTS), own("{0} {1}")),
    "Arabic chains and Latin": (ARABIC, own("{0} بن {1} {2}"), latin("{0} {1} {2}")),
    "Arabic chains of two lengths": (
        ARABIC,
        own("{0} {1} {2}"),
        either(own("{0} {1}"), own("{0} {1} {2}")),
    ),
    "Arabic with a few in Latin": (
        ARABIC,
        own(None, **PARTS),
        either(*[own(None, **PARTS)] * 9, latin(None, **PARTS)),
    ),
    "Hangul and Latin": (KOREAN, own("{1}{0}"), latin("{1} {0}")),
    "Korean in both orders": (KOREAN, latin("{0} {1}"), own("{1} {0}")),
    "pinyin and Chinese": (CHINESE, latin("{1} {0}"), own("{1}{0}")),
    "Chinese": (CHINESE, own("{1}{0}"), own(None, **PARTS)),
    "two surnames, apart and whole": (SPANISH, own(None, **TWO_COLUMNS), own("{0} {1} {2}")),
    "two surnames in one column": (
        SPANISH,
        own(None, **TWO_COLUMNS),
        own(None, nombre="{0}", apellidos="{1} {2}"),
    ),
    "two surnames or one": (
        SPANISH,
        own("{0} {1} {2}"),
        either(own("{0} {1}"), own("{0} {1} {2}")),
    ),
    "Vietnamese": (VIETNAMESE, own("{1} Văn {0}"), either(own("{1} {0}"), own("{1} Van {0}"))),
    "Vietnamese and its parts": (VIETNAMESE, own("{1} Thị {0}"), own(None, **PARTS)),
}


@pytest.mark.parametrize("writing", WRITINGS)
def test_people_are_linked_however_their_names_are_written(writing):
    census, survey = files(*WRITINGS[writing])
    decisions = linkage.decisions(linkage.link(census, survey, details=False))
    links = decisions[decisions.decision == "link"]
    right = (links.census_id == links.survey_id).sum()
    # Those with a namesake of their age in their cluster may be duplicates, and go to clerks.
    asked = decisions[(decisions.decision == "possible") & (decisions.duplicate_of_census_id != "")]
    assert right + (asked.census_id == asked.survey_id).sum() >= 0.95 * len(census.data)
    assert len(links) - right <= 1


def standard(census, survey, role="full_name"):
    """Each file's standard first and last names."""
    field = Field("name", Role(role), Source("name"), Source("name"))
    found = standard_columns(table(name=census), table(name=survey), [field])
    columns = [c for key, c in (found.columns | found.left_out).items() if key.endswith("t_name")]
    return [
        [
            " ".join(c.values[code].as_py() for c in columns if (code := c[side][row]) >= 0)
            for row in range(size)
        ]
        for side, size in (("census", len(census)), ("survey", len(survey)))
    ]


@pytest.mark.parametrize(
    ("a", "b"),
    [("سعد", "سعاد"), ("王伟", "汪薇"), ("حسن", "هسن"), ("कमल", "कामल"), ("Илья", "Иля")],
)
def test_different_names_stay_different_within_a_script(a, b):
    census, survey = standard([a], [b])
    assert census != survey


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("أَحمد الشريف", "احمد شريف"),
        ("عبد الله فاطمة", "عبدالله فاطمه"),
        ("Пётр Ёлкин", "ПЕТР ЕЛКИН"),
        ("นางสาวสิริ ดีต", "สิริ ดีต"),
        ("ด.ช.มนัส นาฏ", "นาย มนัส นาฏ"),
        ("欧阳 峰", "欧阳峰先生"),
        ("MrJohn Smith", "John Smith"),
    ],
)
def test_titles_and_optional_marks_make_no_difference(a, b):
    census, survey = standard([a], [b])
    assert census == survey != [""]


def test_names_that_end_in_patronymics_begin_with_the_surname():
    names = ["Иванова Ольга Петровна", "Попов Юрий Иванович"]
    assert standard(names, names)[0] == ["OLGA IVANOVA", "YURII POPOV"]


def test_people_are_listed_under_both_surnames():
    census, survey = files(*WRITINGS["two surnames in one column"], homes=10)
    listed = prepare(census, survey, Spec()).listed.columns["last_name"]
    typed = {anyascii(name).upper() for name in survey.data["apellidos"].to_pylist()}
    assert {listed.values[code].as_py() for code in listed.survey} == typed


@pytest.mark.parametrize(
    ("own_script", "romanised"),
    listed("""สมศักดิ์:Somsak กาญจนา:Kanjana จันทร์:Chan สมพร:Somporn सिंह:Singh वर्मा:Verma
    ज्ञान:Gyan نور_الدين:Nour_El_Din غادة:Ghada Παπαδόπουλος:Papadopoulos"""),
)
def test_a_name_is_the_same_as_its_romanisation(own_script, romanised):
    census, survey = standard([own_script], [romanised], "last_name")
    assert census == survey != [""]


def test_a_chain_of_fathers_keeps_its_order():
    census, survey = files(ARABIC, own("{0} {1}"), own("{0} {1}"), homes=60)
    assert not any("either order" in note for note in prepare(census, survey, Spec()).notes)


def test_only_the_start_of_a_very_long_value_is_compared():
    census, _ = standard(["AB" * 15_000], ["Smith"], "last_name")
    assert len(census[0]) == LONGEST_COMPARED


@pytest.mark.parametrize(
    ("header", "value", "role"),
    [
        ("Maiden name", "Jones", Role.BIRTH_NAME),
        ("birth_name", "Jones", Role.BIRTH_NAME),
        ("previous_surname", "Jones", Role.OTHER_LAST_NAME),
        ("alias", "Jo Jones", Role.OTHER_FULL_NAME),
        ("nickname", "Jo", Role.OTHER_FIRST_NAME),
        ("tussenvoegsel", "van der", Role.PARTICLE),
        ("former_address", "3 Elm Road", Role.OTHER_ADDRESS),
        ("phone2", "555-203-4567", Role.OTHER_PHONE),
        ("mother_maiden_name", "Jones", None),
    ],
)
def test_further_columns_are_proposed(header, value, role):
    both = {
        "first_name": ["Ann"],
        "last_name": ["Lee"],
        "address": ["1 Oak Rd"],
        "phone": ["555-203-1111"],
    }
    fields = propose_fields(table(**both, **{header: [value]}), table(**both))
    assert {f.census.column: f.role for f in fields if f.census}.get(header) == role


def test_the_best_of_a_fields_columns_counts():
    census, survey = files(
        SPANISH,
        own(None, **PARTS, maiden_name="{2}"),
        either(own(None, **PARTS), own(None, first_name="{0}", last_name="{2}")),
    )
    result = linkage.link(census, survey)
    last = next(term for term in result.report.fit.terms if term.name == "last_name")
    assert last.levels[0].m > 0.95

    records = prepare(census, survey, Spec()).records
    assert "last_name:census_other" in available(records)
    assert "last_name:survey_other" not in available(records)
    ours, _ = key_values(records, "last_name:census_other", slice(None), slice(None))
    assert (ours != records.columns["last_name"].census).all()


def test_a_former_address_and_a_second_telephone_are_further_values():
    both = {"last_name": ["Lee"], "address": ["1 Oak Rd"], "phone": ["555-203-1111"]}
    census = table(**both, previous_address=["3 Elm Road"], phone_2=["555-203-4567"])
    columns = prepare(census, table(**both), Spec()).records.columns
    held = {
        key: [columns[key].values[codes[0]].as_py() for codes in columns[key].every("census")]
        for key in ("street", "phone")
    }
    assert held == {"street": ["OAK", "ELM"], "phone": ["5552031111", "5552034567"]}


def named(first, last, /, **others):
    return Named({"first": [first], "last": [last]}, others={k: [[v]] for k, v in others.items()})


@pytest.mark.parametrize(
    ("a", "b", "grade", "reason"),
    [
        (
            named("Marie", "Uwase"),
            named("Uwase", "Marie"),
            Grade.POSSIBLE_MATCH,
            Reason.OTHER_ORDER,
        ),
        (named("伟", "王"), named("薇", "汪"), Grade.POSSIBLE_MATCH, Reason.SAME_SOUND),
        (named("伟", "王"), named("伟", "王"), Grade.IDENTICAL, Reason.NONE),
        (named("", "الشريف"), named("", "El Sherif"), Grade.PROBABLE_MATCH, Reason.TWO_SCRIPTS),
        (
            named("Ann", "Clark", last="Palmer"),
            named("Ann", "Palmer"),
            Grade.PROBABLE_MATCH,
            Reason.OTHER_NAME,
        ),
        (named("Ann", "Clark"), named("Ann", "Dunmow"), Grade.PROBABLE_NONMATCH, Reason.NONE),
    ],
)
def test_clerks_grades_follow_the_engine(a, b, grade, reason):
    graded = grade_pairs(a, b, "last")
    assert (graded.grades[0], graded.reasons[0]) == (grade, reason)


def test_only_the_published_grade_confuses_two_arabic_names():
    assert grade_name("سعد", "سعاد", "first").grade == Grade.IDENTICAL
    assert grade_pairs(named("سعد", ""), named("سعاد", ""), "first").grades[0] > Grade.IDENTICAL


@pytest.mark.parametrize(
    ("name", "other", "found"),
    [
        ("Mohamed Ali", "محمد حسن", ["Mohamed"]),
        ("刘永阳", "Liu Yongyang", ["刘永阳"]),
        ("Liu Huabo", "刘永阳", ["Liu"]),
        ("นายมนัส นาฏ", "มนัส ทอง", ["นายมนัส"]),
        ("سعد", "سعاد", []),
    ],
)
def test_words_are_found_across_scripts_and_titles(name, other, found):
    assert words_found_in(name, other) == found


@pytest.mark.parametrize(
    ("query", "across", "words"),
    [
        ("Ann Lee 41", None, "Ann Lee 41"),
        ("Mohamed 41", "arabic", "MHMD MOHAMED 41"),
        ("محمد", "arabic", "MHMD"),
        ("刘永阳", None, "LIU YONGYANG"),
    ],
)
def test_a_query_is_spelt_as_the_names_are(query, across, words):
    assert spelt_for_search(query, across) == words


def test_codes_are_suggested_from_the_engines_spelling():
    spelt = spelt_for_codes(["علي", "王", "Zoë"], ["Ali", "汪", "Zoe"])
    crossing, homophones, latin = suggest_codes(*spelt, "last")
    assert crossing == latin == 1 != homophones
