import http.client
import json
import shutil
from urllib.parse import urlsplit

import pytest
from review_support import saved_decisions, two_targets, verdicts_in
from sonar_support import surveyed, with_model

from mmseg_marine import UserError
from mmseg_marine.sonar.handover import turn_at
from mmseg_marine.sonar.inputs import find_inputs
from mmseg_marine.sonar.review.job import reviewing

JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    root = tmp_path_factory.mktemp("served")
    surveyed(root / "out", two_targets(root / "line.xtf"))
    return root


@pytest.fixture
def out(original, tmp_path):
    with with_model():
        yield shutil.copytree(original / "out", tmp_path / "out")


def ask(review, path, body=None, headers=JSON):
    address = urlsplit(review.url)
    connection = http.client.HTTPConnection(address.netloc)
    target = path if path.startswith("/") else address.path + path
    connection.request("GET" if body is None else "POST", target, body and json.dumps(body), headers)
    response = connection.getresponse()
    return response.status, response.read()


def rejection(review):
    key = json.loads(ask(review, "contacts")[1])["contacts"][0]["key"]
    return dict(key=key, before=dict(verdict=None), after=dict(verdict="rejected"))


def test_it_answers_only_its_own_page(out):
    (out.parent / "secret.txt").write_text("secret")
    with reviewing(out) as review:
        assert review.url.startswith("http://127.0.0.1:") and ask(review, "")[0] == 200
        for headers in ({"Host": "elsewhere.test"}, {"Origin": "http://elsewhere.test"}, {"Origin": "null"}):
            assert ask(review, "contacts", headers=headers)[0] == 403
            assert ask(review, "change", rejection(review), JSON | headers)[0] == 403
        assert ask(review, "change", rejection(review), {"Content-Type": "text/plain"})[0] == 400
        assert [ask(review, path)[0] for path in ("/", "/contacts", "../secret.txt", "survey.json")] == [
            403,
            403,
            404,
            404,
        ]
    assert not (out / "review.json").exists()


def test_a_link_out_of_the_survey_is_not_followed(out):
    shutil.move(out / "mosaic.tif", out.parent / "outside.tif")
    (out / "mosaic.tif").symlink_to(out.parent / "outside.tif")
    with pytest.raises(UserError, match=r"mosaic\.tif is missing"), reviewing(out):
        pass


@pytest.mark.parametrize("after", [dict(verdict="maybe"), dict(note=5), dict(drawn=dict(points=[[0, 0]])), "kind"])
def test_a_bad_change_changes_nothing(out, after):
    with reviewing(out) as review:
        assert ask(review, "change", dict(rejection(review), before=dict(note=""), after=after))[0] == 400
    assert not (out / "review.json").exists()


def test_an_edited_csv_is_kept_and_the_other_files_still_follow(out):
    (out / "contacts.csv").write_text("my own")
    with reviewing(out) as review:
        assert ask(review, "change", rejection(review))[0] == 200
        assert ask(review, "contacts.gpx")[1].count(b"<wpt") == 1
    assert (out / "contacts.csv").read_text() == "my own" and "contacts.csv was changed" in review.desk.problems[0]
    (out / "contacts.csv").unlink()
    with reviewing(out):
        pass
    assert sorted(verdicts_in(out)) == ["rejected", "unreviewed"]


def test_only_the_file_that_failed_is_tried_again(out):
    (out / "contacts.csv").write_text("my own")
    with reviewing(out) as review:
        review.desk.write_files()
        written = (out / "survey.kmz").stat().st_mtime_ns
        (out / "contacts.csv").unlink()
        review.desk.write_files()
        assert review.desk.has_current_files and len(verdicts_in(out)) == 2
    assert (out / "survey.kmz").stat().st_mtime_ns == written


def test_a_survey_does_not_take_a_reviews_writing_for_the_users(original, out, monkeypatch):
    def write_meanwhile(*arguments):
        with turn_at(out) as outputs:
            outputs.write_text("contacts.gpx", "by a review")
        return find_inputs(*arguments)

    monkeypatch.setattr("mmseg_marine.sonar.job.find_inputs", write_meanwhile)
    assert len(surveyed(out, original / "line.xtf")) == 2


def test_a_survey_can_run_again_under_an_open_review(original, out):
    with reviewing(out) as review:
        stale = rejection(review)
        ask(review, "change", dict(stale, before=dict(note=""), after=dict(note="first")))
        surveyed(out, original / "line.xtf", pixel=0.2)
        assert ask(review, "change", stale)[0] == 200
    assert [(each["verdict"], each["note"]) for each in saved_decisions(out)] == [("rejected", "first")]
    assert sorted(verdicts_in(out)) == ["rejected", "unreviewed"]
