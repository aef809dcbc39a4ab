import pytest

from supervisor.paths import is_manifest, is_source, is_test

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
