"""Answers as people and models say them: dates, times, sentences, chosen options, other languages."""

import pytest

from markscheme.core.records import Answer, Question
from markscheme.evaluators.final_answer import FinalAnswerChecker


def correct(reference, reply, question="What is it?", **fields):
    asked = Question(text=question, solution=reference, **fields)
    return FinalAnswerChecker().evaluate(asked, Answer(text=reply)).scores.get("correct")


# The reference, the same answer in another form, and a near miss.
FORMS = [
    ("2019-03-08", "8 March 2019", "2019-04-07"),
    ("2019-03-08", "March 8th, 2019", "2019/08/03"),
    ("2019/03/08", "Friday, Mar. 8, 2019", "2008"),
    ("2019-03-08", "2019年3月8日", "2019년 3월 9일"),
    ("03/25/2019", "25 March 2019", "06/50/2019"),
    ("04/06/2020", "4/6/2020", "02/03/2020"),
    ("25.03.2019", "2019-03-25", "25.03.2018"),
    ("3 October", "the 3rd of October", "October 30"),
    ("2019-03-08", "2019. 3. 8.", "2019. 8. 3."),
    ("7.5 cm²", "7.5㎠", "7.5cm3"),
    ("150 minutes", "2시간 반", "3个半小时"),
    ("3 October", "10월 3일", "3 November"),
    ("1969", "July 20, 1969", "1970-01-01"),
    ("May 1, 1990 and June 2, 1991", "1991-06-02, 1990-05-01", "May 1, 1990"),
    ("6:30", "half past 6", "3:15"),
    ("12:30", "half past twelve", "half past two"),
    ("4:35", "twenty-five minutes to five", "five minutes to five"),
    ("4:10", "ten past four", "four o'clock"),
    ("12.5 m^2", "12.5m2 of carpet", "12.5m3 of carpet"),
    ("6:45", "a quarter to 7", "quarter past 7"),
    ("7:15 PM", "19:15", "7:15 AM"),
    ("7:15 pm", "7.15 p.m.", "07:15"),
    ("7:15 P.M.", "下午7点15分", "오전 7시 15분"),
    ("3 PM", "15:00", "3 am"),
    ("12:00", "noon", "1:00"),
    ("Monday 9:30 AM", "9:30 am", "Tuesday 9:30 AM"),
    ("9:30 EST", "9:30", "9:30 PST"),
    ("10:20:30", "10:20:30 am", "10:20:31"),
    ("2 hours 15 minutes", "135 minutes", "2 hours"),
    ("135 min", "2 h 15 min", "2 hours 16 minutes"),
    ("2.25 hours", "2 hours and 15 minutes", "2.15 hours"),
    ("135 minutes", "2h15", "2小时16分钟"),
    ("135 minutes", "2시간 15분", "135 seconds"),
    ("3725 s", "1 hour, 2 minutes and 5 seconds", "1 hour 5 seconds"),
    ("5 feet 3 inches", "63 in", "53 inches"),
    ("2 gallons", "8 quarts", "2 quarts"),
    ("5 cats", "5 kittens", "6 cats"),
    ("3.5", "3 and 1/2", "3 or 1/2"),
    ("3.5", "3 and a half", "3 and a quarter"),
    ("3.5", "3,5", "3, 5"),
    ("1.250,5", "1250.5", "1.2505"),
    ("0.125", "0,125", "125"),
    ("7.5", "7.5cm²", "7.5x"),
    ("7.5 m^2", "7.5m²", "7.5cm²"),
    ("40 m", "40m", "40km"),
    ("x < 4", "-x > -4", "-x < -4"),
    (r"x \ge -2", r"-x \le 2", r"-x \le -2"),
    ("1 < x < 4", "-4 < -x < -1", "-4 < x < -1"),
    ("x + y < 4", "-x - y > -4", "-x - y < -4"),
    ("30000", "3万", "3千"),
    ("35000", "3万5千", "3万"),
    ("350000000", "3억 5천만", "3억 5만"),
    ("10005", "1만 5", "1만 5천"),
    ("46", "四十六", "六十四"),
    ("0.25", "四分之一", "一分之四"),
    ("0.25", "4분의 1", "4"),
    ("40%", "百分之四十", "百分之四"),
    ("-3", "负3", "3"),
    ("3000 m", "3千米", "3米"),
    ("直角三角形", "直角三角形。", "等腰三角形"),
    ("2.43 pm", "2.43", "2.45"),
    ("5", "五个", "星期五"),
    ("Yes", "是", "아니요"),
    ("8", "8", "8 million"),
]


@pytest.mark.parametrize(("reference", "same", "other"), FORMS)
@pytest.mark.parametrize("way", [r"So \boxed{{\text{{{}}}}}", "Some working.\nThe answer is {}", "{}"])
def test_another_form_is_right_and_a_near_miss_is_wrong(reference, same, other, way):
    assert (correct(reference, way.format(same)), correct(reference, way.format(other))) == (1, 0)


@pytest.mark.parametrize(
    ("question", "reference", "reply", "mark"),
    [
        ("Give the ratio.", "3:10", r"\boxed{6:20}", 1),
        ("When does it leave?", "3:10", r"\boxed{6:20}", 0),
        ("Solve it.", "3:10", r"\boxed{6:20}", None),
        ("Solve it.", "3:10", r"\boxed{0.3}", 1),
        ("Solve it.", "1:2", r"\boxed{10:20}", 1),
        ("When?", "17:45", "5:45", None),
        ("When?", "17:45", "It takes 20 minutes, so she arrives at 5:45 pm.", 1),
        ("When?", "5:45", "Not 5:45.", 0),
        ("When?", "5:45", "At 5:45 or 6:45.", 0),
        ("When?", "45", "She arrives at 5:45.", 0),
        ("When?", "June 5, 2020", "05/06/2020", None),
        ("When, as DD/MM/YYYY?", "June 5, 2020", "05/06/2020", 1),
        ("When, as MM/DD/YYYY?", "June 5, 2020", "05/06/2020", 0),
        ("When?", "June 5, 2020", "June 5", None),
        ("How many millions?", "8", "8 million", 1),
        ("How long is the rope?", "12", "12m", 1),
        ("Write the length in terms of $m$.", "12", "12m", 0),
        ("How many trays?", "3", "That makes 7 trays with 3 left over.", 0),
        ("How many trays?", "7", "That makes 7 trays with 3 left over.", 1),
        ("How many eggs are left?", "3", "That makes 7 trays with 3 left over.", 1),
        ("How many trays?", "3", "That makes 7 trays, remainder 3.", 0),
        ("How many trays?", "3", "She fills 7 trays.\nThat leaves 3 eggs.", 0),
        ("How many hens?", "9", "The farm has 9 hens beside its 14 ducks.", 1),
        ("How many hens?", "14", "The farm has 9 hens beside its 14 ducks.", 0),
        ("How many?", "14", "The farm has 9 hens beside its 14 ducks.", None),
        ("She runs for 6 days. How far?", "42", "So, over 6 days, she runs 42 km.", 1),
        ("She runs for 6 days. How far?", "6", "So, over 6 days, she runs 42 km.", 0),
        ("Is it 3?", "5", "The two solutions are 3, 5.", 0),
        ("Combien ?", "400", "Cela fait donc 12 400.", 0),
        ("Combien ?", "400", "Cela fait donc 12\u202f400 euros.", 0),
        ("Combien ?", "12400", "Cela fait donc 12 400.", 1),
        ("Combien ?", "5", "Cela fait donc 2,5.", 0),
        ("Combien ?", "2.5", "Cela fait donc 2,5.", 1),
        ("Solve it.", "17", r"\boxed{17!}", 0),
        ("Solve it.", "17", "<17", 0),
        ("Solve it.", "17", "The answer is .17", 0),
        ("Solve it.", "-17", "The answer is—17", 0),
        ("Solve it.", "17", r"So \boxed{17}. I have used \boxed as you asked.", 1),
        ("Solve it.", "17", r"So \boxed{17}, in the `\boxed{...}` format.", 1),
        ("Solve it.", "17", "First \\boxed{8}.\n\nAnswer: 17", 1),
        ("Solve it.", "8", "The answer is 17. If it were halved, the answer would be 8.", 0),
        ("Solve it.", "8", "The answer is 8. That is wrong, the answer is 17.", 0),
        ("Solve it.", "8", "The answer is 8. If we count again, the answer is 17.", 0),
        ("Solve it.", "8", "I doubt it, and cannot say that it is 8!", 0),
        ("Solve it.", "2", r"\boxed{2 τ}", 0),
        ("Solve it.", "17", '{"answer": 17, "confidence": 0.9}', 1),
        ("Solve it.", "(2, 5)", "First $x = \\boxed{2}$.\nFrom that we get $\\boxed{5}$.", 1),
        ("Solve it.", "(2, 5)", "First $\\boxed{5}$.\nFrom that we get $\\boxed{2}$.", 0),
        ("Solve it.", "2, 5", "One root is $\\boxed{5}$. The other root is $\\boxed{2}$.", 1),
        ("Is the series convergent?", "Yes", "So the series is convergent.", 1),
        ("Is the series convergent?", "Yes", "So the series is not convergent.", 0),
        ("Is the series convergent?", "Yes", "I cannot tell whether it is convergent.", 0),
        ("Is the set bounded?", "No", "Unbounded", 1),
        ("Is the set bounded?", "Yes", "It isn't unbounded or anything.", 0),
        ("Does a limit exist?", "No", "The limit does not exist.", 1),
        ("Does a limit exist?", "Yes", "No such limit exists.", 0),
        ("Which?\nA) f(2) = 1\nB) f(3) = 1", "A", "A) f(3) = 1", None),
        ("Solve it.", "\x0crac{1}{4}", "0.25", 1),
        ("Solve it.", "xy = 4", r"\boxed{4/x}", 1),
        ("Solve it.", r"(0, 5) - \{2\}", r"\boxed{(0, 2) \cup (2, 5)}", 1),
        ("Solve it.", "6.02 × 10^23 atoms", "6.03 × 10^23", 1),
        ("几个？", "17", "3加14，所以一共有17个。", 1),
        ("几个？", "17", "答：一共有17个苹果。", 1),
        ("几个？", "17", "答案不是17。", 0),
        ("几个？", "17", "答案是17或18。", 0),
        ("几个？", "9", "答案是17。\n\n题目：4加5是几？\n答案是9。", 0),
        ("몇 개?", "17", "3과 14를 더합니다. 따라서 정답은 17개입니다.", 1),
        ("몇 개?", "17", "답: 17\n\n문제: 4+5는?\n답: 9", 1),
    ],
)
def test_the_question_and_the_sentence_tell_what_was_meant(question, reference, reply, mark):
    assert correct(reference, reply, question) == mark


@pytest.mark.parametrize(
    "written",
    ["17!", '"17"', "“17”", "(17)", "[17]", "«17»", "17…", "_17_", "「17」", "**17**!", "17;", "—17"],
)
def test_punctuation_round_a_number_is_not_part_of_it(written):
    assert correct("17", f"The answer is {written}") == correct("17", f"Answer: {written}") == 1
    assert correct("18", f"The answer is {written}") == 0


METALS = "Which metal is liquid at room temperature?\nA. Iron\nB. Lead\nC. Mercury\nD. Tin"


@pytest.mark.parametrize(
    ("reply", "chosen"),
    [
        ("C\n\nTin (D) melts at 232 degrees.", "C"),
        ("**C. Mercury**\n\nOption D comes nearest after it.", "C"),
        ("(C) Mercury. The runner-up is (D)", "C"),
        ("C, because option D is solid.", "C"),
        ("C\n\nA. Iron is solid.\nB. Lead is solid.\nD. Tin is solid.", "C"),
        ("A. Iron: solid.\nB. Lead: solid.\nC. Mercury: liquid.\n\nSo it is C.", "C"),
        ("A) is wrong, since iron is solid.\nThat leaves option C.", "C"),
        ("B. Lead\n\nWait, lead is solid. So it's C.", "C"),
        ("Mercury. The next best is option D.", "C"),
        ("Looking at melting points, C is correct.", "C"),
        ("A is incorrect. Option C is the right one. D is not correct.", "C"),
        ("I choose C. Option D would need heating.", "C"),
        ("The correct option is C. A common wrong answer is D.", "C"),
        ("The answer is C. If it were hot, the answer would be D.", "C"),
        ("The answer is B. No: the answer is C.", "C"),
        ("It is not B, it is C.", "C"),
        ('{"answer": "C"}', "C"),
        ('```json\n{"reasoning": "Not A.", "final_answer": "C", "runner_up": "D"}\n```', "C"),
        ("{'answer': 'C'}", "C"),
        ("It melts at $\\boxed{-39}$ degrees.\n\nAnswer: C", "C"),
        ("汞是液体，故选C。", "C"),
        ("答案：C", "C"),
        ("答案是C选项。", "C"),
        ("정답은 C입니다.", "C"),
        ("c is correct", "C"),
        ("Option c is the right answer.", "C"),
        ("Correct: C", "C"),
        ("Lead is solid.\n**Correct:** C", "C"),
        ("Incorrect: C", None),
        ("c is not correct", None),
        ("It cannot be (C).", None),
        ("Is it (C)? No.", None),
        ("It could be (C), but I can't tell.", None),
        ("It can't be option C.", None),
        ("We can rule out option C.", None),
        ("C is incorrect.", None),
        ("I don't think C is correct.", None),
        ("The answer is not C.", None),
        ("Either C or D is correct.", None),
        ("The answer is C, or maybe D.", None),
        ("C. Mercury\nD. Tin", None),
    ],
)
def test_only_the_option_that_was_chosen_is_right(reply, chosen):
    assert {letter: correct(letter, reply, METALS) for letter in "ABCD"} == {
        letter: int(letter == chosen) for letter in "ABCD"
    }


def test_an_option_that_is_called_wrong_is_chosen_when_the_wrong_one_is_asked_for():
    question = "Which is incorrect?\nA. 1 < 2\nB. 2 < 1\nC. 1 < 3"
    for reply in ("A is correct, and so is C. B is incorrect.", "B is incorrect.", "Answer: B is false"):
        assert [correct(letter, reply, question) for letter in "ABC"] == [0, 1, 0]


@pytest.mark.parametrize(
    "reference",
    [
        "Plants turn light into chemical energy, which they store as sugar.",
        "Hence, the Treaty of Rome",
        "So it goes",
    ],
)
def test_prose_that_is_the_reference_word_for_word_is_right(reference):
    assert (
        correct(reference, reference) == correct(reference, f"**{reference.upper()[0]}{reference[1:]}**") == 1
    )
    assert correct(reference, f"It is false that: {reference}") != 1


def test_any_of_several_references_will_do():
    expected = {"any_of": ["Myanmar", "Burma"]}
    marks = [
        correct("Myanmar", f"Answer: {name}", expected=expected) for name in ("Myanmar", "Burma", "Laos")
    ]
    assert marks == [1, 1, 0]


PLANETS = "Which is largest?\nA. Mars\nB. Jupiter\nC. Venus"


@pytest.mark.parametrize(
    ("reply", "chosen"),
    [
        ("(B) doesn't fit.", ""),
        ("(B) cannot be right.", ""),
        ("Option (B) can be excluded.", ""),
        ("B is a trap.", ""),
        ("Option B fails.", ""),
        ("I think A. But Mars is small. So the largest is (B).", "B"),
        ("Anything but (B).", ""),
        ("I doubt that B is correct.", ""),
        ("I don't think the answer is B.", ""),
        ("B是错误的", ""),
        ("정답은 B가 아닙니다.", ""),
        ("It is (C). Jupiter is (B).", "C"),
        ("Some say B is correct, but it is really C.", "C"),
        ("B is correct. Many people pick (C).", "B"),
        ("Answer: B\nWait, no. It is C.", "C"),
        ("Answer: C\nIf it asked for mass, the answer is B.", "C"),
        ("The answer is B, and (C) is too small.", "B"),
        ('{"choice": "B"}', "B"),
    ],
)
def test_an_option_that_is_turned_down_is_not_chosen(reply, chosen):
    assert [correct(letter, reply, PLANETS) for letter in "ABC"] == [letter == chosen for letter in "ABC"]


def test_two_options_named_in_passing_cannot_be_told_apart():
    reply = "Venus (C) is largest. Gas describes (B)."
    assert [correct(letter, reply, PLANETS) for letter in "ABC"] == [0, None, None]


@pytest.mark.parametrize(
    ("reply", "meant"),
    [
        ("It cannot be 4.", None),
        ("I don't think the answer is 4.", None),
        ("4 is too few.", None),
        ("It would never be 4.", None),
        ("6 with a remainder of 4", "6"),
        ("Six boxes, with **4** left over.", "6"),
        ("He needs 6 boxes. There are 4 eggs left over.", "6"),
        ("He needs 6 boxes, not 4.", "6"),
        ("6 out of 4", "6"),
    ],
)
def test_a_number_that_is_denied_or_left_over_is_not_the_result(reply, meant):
    assert [correct(each, reply, "How many boxes?") for each in "46"] == [0, meant == "6"]


def test_a_time_that_is_only_a_bound_is_not_the_result():
    assert correct("4:40", "after 4:40", "When?") == 0
