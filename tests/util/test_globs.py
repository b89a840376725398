import pytest

from ai_context.util import globs


@pytest.mark.parametrize(
    ("patterns", "matching", "others"),
    [
        ("*.py", "a.py src/deep/A.PY", "a.pyc py"),
        ("src/*.{ts,tsx}", "src/a.ts src/a.tsx", "src/x/a.ts lib/src/a.ts"),
        ("web/**", "web web/a web/x/y.css", "website/a api/web/a"),
        ("**/{a,b{1,2}}/*.md", "a/x.md z/b2/x.md", "b/x.md"),
        ("src/**,!src/gen/**", "src/a.go", "src/gen/a.go"),
        ("app/[id]/**", "app/[id]/page.tsx", "app/other/page.tsx"),
        ("**/*.@(ts|tsx)", "a.ts x/a.tsx", "a.js a.tsxx"),
        ("**/?(*.)+(spec|test).[jt]s?(x)", "a.spec.ts x/test.jsx testspec.js", "a.ts atest.js"),
        ("src/!(*.test).ts", "src/a.ts", "src/a.test.ts src/a.js"),
        ("!(gen|dist)/*.go", "api/a.go", "gen/a.go api/a.py"),
        ("v*(0|1).md", "v.md v101.md", "v2.md"),
        (r"app/\(shop\)/\[id\]/**", "app/(shop)/[id]/a.ts", "app/(shop)/i/a.ts"),
        (r"pages/\[...slug\].*", "pages/[...slug].tsx", "pages/s.tsx"),
        (r"app\[id]\*.ts", "app/[id]/a.ts", "app/a.ts"),
        (r"\{x\}/*.{a,b}", "{x}/1.a", "x/1.a"),
        ("{a,b,c,d,e,f}/{g,h,i}/*.{j,k,l,m}", "a/g/1.j f/i/1.m c/h/1.l", "a/g/1.n"),
        ("caf\u00e9/**,nin\u0303o/**", "cafe\u0301/a ni\u00f1o/a", "cafe/a"),
        ("src/[^_]*.py", "src/a.py", "src/_a.py"),
        ("**/*,!**/*.test.ts", "a.ts x/b.py", "a.test.ts x/a.test.ts"),
        ("src/**,!./src/gen/**", "src/a.go", "src/gen/a.go"),
        ("./*.json,./{a.md,x/b.md}", "a.json a.md x/b.md", "x/a.json x/a.md"),
        ("docs", "docs/a.md x/docs/a.md", "docsx/a.md"),
    ],
)
def test_matching(patterns, matching, others):
    listed = globs.split(patterns)
    paths = matching.split() + others.split()
    for spelling in (listed, globs.tidy(listed), globs.tidy(globs.tidy(listed))):
        assert [path for path in paths if globs.matches(spelling, path)] == matching.split()


@pytest.mark.parametrize("folder", ["[id]", "a@(b)", "c+(d)", "{a,b}", "(shop)"])
def test_an_escaped_folder_matches_itself(folder):
    assert globs.matches([f"{globs.escape(folder)}/**"], f"{folder}/a.ts")


def test_a_folder_is_covered_only_by_globs_that_name_it():
    assert globs.covers_folder(("web/**/*.ts",), "web/ui")
    assert not globs.covers_folder(("web/**/*.ts", "*.py", "**/*.md"), "api")
    assert not globs.covers_folder(("web/**",), "")
    assert not globs.covers_folder(("web/**", "!web/gen/**"), "web/gen")


@pytest.mark.long
def test_a_hostile_glob_is_answered():
    assert not globs.matches(["**/" * 200 + "*a" * 200 + "b", "{a,b}" * 60], "a/" * 200 + "a" * 500)
