import re
from html.parser import HTMLParser
from pathlib import Path

from command import profilo
from markdown_it import MarkdownIt
from traces import Trace

HOSTILE = "<img src=x onerror=alert(1)> ![a](http://localhost/a.png) | `b`"


def tags_in(html):
    class Tags(HTMLParser):
        def handle_starttag(self, tag, attributes):
            found.append(tag)

    found = []
    Tags().feed(html)
    return found


def report(name):
    assert profilo("diagnose", Trace().gemms(4096, 5003, 4096, 700, kernel=HOSTILE).save(), "-o", name).returncode == 0
    return Path(name).read_text()


def test_the_html_report_has_both_charts_and_nothing_from_outside():
    html = report("report.html")
    tags = tags_in(html)
    assert (tags.count("svg"), tags.count("circle")) == (2, 1)
    assert "bf16: 708 TFLOP/s" in html
    assert not {"img", "script", "link", "a"} & set(tags)


def test_a_kernels_name_stays_text_in_markdown():
    html = MarkdownIt("commonmark").enable("table").render(report("report.md"))
    assert not {"img", "a"} & set(tags_in(html))
    assert re.search(r"<td>&lt;img src=x .* \| `b`</td>", html)


def test_the_report_never_overwrites_its_input():
    trace = Trace().kernels("k", 2, 5).save()
    assert profilo("diagnose", trace, "-o", trace).returncode == 2
    assert "traceEvents" in trace.read_text()
