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

        def fetch(name, host="127.0.0.1"):
            source = (
                f"http://{host}:{server.server_port}/{name}",
                hashlib.sha256(CONTENT).hexdigest(),
            )
            monkeypatch.setitem(_download.SOURCES, "set/file", source)
            return _download.fetch_file("set/file", "home")

        yield fetch
        server.shutdown()


@pytest.mark.parametrize(
    ("name", "cause"), [("cut", "incomplete"), ("wrong", "checksum"), ("absent", "404")]
)
def test_failed_download_leaves_no_file(serve, name, cause):
    with pytest.raises(OSError, match=f"{cause}.*Put a copy at"):
        serve(name)
    assert not list(Path("home/set").iterdir())


def test_download_is_kept_and_checked_again(serve):
    path = serve("good")
    assert serve("absent").read_bytes() == CONTENT
    Path("plain").touch()
    assert path.stat().st_mode == Path("plain").stat().st_mode
    path.write_bytes(b"changed")
    with pytest.warns(UserWarning, match="checksum"):
        assert serve("good").read_bytes() == CONTENT


def test_tests_download_from_no_other_host(serve):
    with pytest.raises(pytest.skip.Exception):
        serve("good", "localhost")  # the same server, by a name that the guard does not know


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


def test_unlabelled_proteins_are_left_out_with_one_warning():
    Path("f").write_text(">a\nMK\n>b\nAA\n>c\nGG\n")
    Path("t").write_text("pdb,kind\nc,b.1.1.1\nb,NA\na,a.1.2.1\nother,NA\n")
    with pytest.warns(UserWarning, match="1 of 3 proteins.*: 'b'") as caught:
        data = load_labelled("f", "t", label_column="kind")
    assert len(caught) == 1
    assert [(p.id, p.superfamily) for p in data.data] == [("a", "a.1.2"), ("c", "b.1.1")]
    assert data.target.tolist() == ["a.1", "b.1"]


@pytest.mark.parametrize(
    "pair",
    [
        ("sp|P69905|HBA_HUMAN", "P69905"),
        ("gi|4504347|ref|NP_000549.1|", "NP_000549"),
        ("gnl|mine|p7", "p7"),
        ("cath|4_3_0|1ubqA00/1-76_90-99", "1ubqA00"),
        ("000000267|e1udzA1|1.1.1.28|A:203-381", "e1udzA1"),
        ("g1xyz.1", "d1xyz.1"),
        ("pdb|1ABC|A", "1abc_A"),
        ("d1abca_.pdb.gz", "d1abca_"),
        ("prote\u0301ine", "prot\xe9ine"),
    ],
)
@pytest.mark.parametrize("step", [1, -1])
def test_long_and_short_ids_are_joined(pair, step):
    ours, theirs = pair[::step]
    Path("f").write_text(f">{ours}\nMK\n>b\nAA\n", encoding="utf-8")
    Path("t").write_text(f"b,y\n{theirs},x\n", encoding="utf-8")
    assert load_labelled("f", "t").target.tolist() == ["x", "y"]


@pytest.mark.parametrize(
    ("fasta", "table", "cause"),
    [
        (">a\nM\n>b\nM\n", "a,1\n", "missing from t: 'b'"),
        (">P1\nM\n", "sp|P1|A,1\ntr|P1|B,2\n", "'P1' may be any of"),
        (">sp|P1|A\nM\n>P1\nM\n", "P1,1\n", "'P1' may be 'sp"),
        (">sp|P1|A_1\nM\n", "sp|P1|A_2,1\n", "missing from t"),
        (">1abc_a\nM\n", "1abc_A,1\n", "missing from t"),
        (">a\nM\n", "a,NA\nb,1\n", "none of the proteins has a label"),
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
