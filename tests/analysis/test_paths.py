import pytest

from supervisor.paths import bears_on_checks, is_manifest, is_prose, is_source, is_test

TESTS = "tests/helpers.py test_cart.py conftest.py cart_test.go src/cart.spec.tsx spec/cart_spec.rb src/CartTest.java"
NOT_TESTS = "shop/contest.py latest.go spec/openapi.yaml src/Latest.java testing.md attestation/sign.py"
MANIFESTS = "pyproject.toml web/package.json requirements-dev.txt requirements/ci.txt go.mod Gemfile pom.xml Cargo.toml"


@pytest.mark.parametrize(
    ("question", "yes", "no"),
    [
        (is_test, TESTS, NOT_TESTS),
        (is_manifest, MANIFESTS, "package-lock.json go.sum notes.txt requirements.md"),
        (is_source, "cart.py a/b.tsx main.c cart_test.go", "README.md py data.json Makefile"),
    ],
)
def test_a_file_is_known_by_its_name(question, yes, no):
    assert [path for path in f"{yes} {no}".split() if question(path)] == yes.split()


PROSE = "README.md README docs/guide.rst LICENSE.txt notes.txt CHANGES.txt docs/design.txt tests/README.md a/plan.adoc"
READ_BY_PROGRAMS = (
    "CMakeLists.txt src/CMakeLists.txt requirements.txt docs/requirements.txt dev-requirements.txt constraints.txt "
    "runtime.txt words.txt tests/expected.txt tests/data/page.md fixtures/notes.txt readme.py history planets.txt "
    "settings.yaml schema.sql prices.json Dockerfile"
)
LEFT_BY_CHECKS = ".coverage shop/__pycache__/cart.pyc junit.xml run.log"


def test_only_prose_and_what_a_check_leaves_behind_cannot_bear_on_a_check():
    paths = f"{PROSE} {READ_BY_PROGRAMS} {LEFT_BY_CHECKS}".split()
    assert list(filter(is_prose, paths)) == PROSE.split()
    assert list(filter(bears_on_checks, paths)) == READ_BY_PROGRAMS.split()
