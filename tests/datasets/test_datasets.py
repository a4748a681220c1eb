import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from skfold.datasets import _download, fetch_lindahl, fetch_scope, fetch_scope_names, load_labelled

CONTENT = b">p\nMKV\n" * 100


@pytest.mark.parametrize(
    ("level", "sizes"), [("fold", (159, 162)), ("superfamily", (214, 220)), ("family", (278, 277))]
)
@pytest.mark.parametrize("subset", ["tested", "all"])
def test_lindahl_halves_share_labels_but_no_group(level, sizes, subset):
    data = fetch_lindahl(level=level, subset=subset)
    first, second = data.cv[0]
    assert (len(first), len(second), len(data.data)) == (
        *sizes,
        976 if subset == "all" else sum(sizes),
    )
    assert set(data.target[first]) == set(data.target[second])
    assert not set(data.groups[first]) & set(data.groups[second])
    assert [protein.superfamily for protein in data.data] == list(data.groups)


@pytest.fixture
def serve(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(404 if self.path == "/absent" else 200)
            self.send_header("Content-Length", str(len(CONTENT)))
            self.end_headers()
            self.wfile.write(
                {"/cut": CONTENT[:50], "/wrong": CONTENT.lower()}.get(self.path, CONTENT)
            )

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()

        def fetch(name):
            source = (
                f"http://127.0.0.1:{server.server_port}/{name}",
                hashlib.sha256(CONTENT).hexdigest(),
            )
            monkeypatch.setitem(_download.SOURCES, "set/file", source)
            return _download.fetch_file("set/file", "home")

        yield fetch
        server.shutdown()


@pytest.mark.parametrize(
    ("name", "error", "cause"),
    [
        ("cut", ValueError, "cut short"),
        ("wrong", ValueError, "checksum"),
        ("absent", OSError, "404"),
    ],
)
def test_failed_download_leaves_nothing(serve, name, error, cause):
    with pytest.raises(error, match=cause):
        serve(name)
    assert not list(Path().iterdir())


def test_download_is_kept_and_checked_again(serve):
    path = serve("good")
    assert serve("absent").read_bytes() == CONTENT
    path.write_bytes(b"changed")
    with pytest.raises(ValueError, match="checksum"):
        serve("good")


def test_labels_from_headers():
    Path("f").write_text(">d1/a.1.10.2\nMK\n>d2 B.40.4.1 (A:) EC 1.1.1.1\nAA\n>d3_c.1.2.3\nGG\n")
    assert load_labelled("f").target.tolist() == ["a.1", "b.40", "c.1"]
    assert load_labelled("f", level="superfamily").groups.tolist() == [
        "a.1.10.2",
        "b.40.4.1",
        "c.1.2.3",
    ]


def test_table_is_joined_by_id():
    Path("f").write_text(">b\nMK\n>a\nAA\n")
    Path("t").write_text("a,1.10,x\nc,2,y\nb,1.1,z\n")
    data = load_labelled("f", "t")
    assert (data.target.tolist(), data.data[0].superfamily) == (["1.1", "1.10"], "z")


def test_group_under_two_labels_is_pointed_out():
    Path("f").write_text(">a\nMK\n>b\nAA\n>c\nGG\n")
    Path("t").write_text("a,A,1\nb,B,1\nc,B,2\n")
    with pytest.warns(UserWarning, match="several labels.*together: '1'. If"):
        load_labelled("f", "t")


@pytest.mark.parametrize(
    ("fasta", "table", "cause"),
    [
        (">a\nM\n>b\nM\n", "a,1\n", "missing from t: 'b'"),
        (">a\nM\n>a\nM\n", "a,1\n", "repeated: 'a'"),
        (">a\nM\n", "a,1\na,2\n", "repeated: 'a'"),
        (">a a.1.1.1\nM\n>b a.1\nM\n", None, "header of 'b'"),
    ],
)
def test_bad_join_names_the_ids(fasta, table, cause):
    Path("f").write_text(fasta)
    Path("t").write_text(table or "")
    with pytest.raises(ValueError, match=cause):
        load_labelled("f", table and "t")


def test_astral40():
    data = fetch_scope(version="astral40")
    assert (len(data.data), len(set(data.target))) == (15_177, 1257)
    assert (data.data[0].id, data.families[0], data.groups[0]) == ("d1dlwa_", "a.1.1.1", "a.1.1")


def test_names_leave_out_domain_rows_and_check_the_layout():
    path = Path("scope/dir.des.txt")
    path.parent.mkdir()
    rows = ["# dir.des", "1\tcl\ta\t-\tAll alpha", "4\tfa\ta.1.1.1\t-\tTruncated"]
    rows += ["5\tdm\ta.1.1.1\t-\tProtozoan", "7\tpx\ta.1.1.1\td1dlwa_\t1dlw A:"]
    path.write_text("\n".join(rows))
    assert fetch_scope_names(".") == {"a": "All alpha", "a.1.1.1": "Truncated"}
    path.write_text("<html>Sign in</html>")
    with pytest.raises(ValueError, match="line 1 is no row"):
        fetch_scope_names(".")
