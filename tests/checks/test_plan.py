"""What a command will do, told from its text alone."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from supervisor.checks import plan
from supervisor.events import Check, Scope

ROOT = "/home/dev/shop"


def deeds(command, cwd=ROOT, **configured):
    """Each as its kind, followed by an effect's paths."""
    planned = plan(command, cwd, ROOT, configured)
    return [deed.kind if isinstance(deed, Check) else " ".join((deed.kind, *deed.paths)) for deed in planned]


def cases(table):
    """Lines of `command => deed, deed`."""
    rows = [line.strip().partition(" =>") for line in table.strip().split("\n")]
    return pytest.mark.parametrize(
        ("command", "expected"),
        [(command.replace("⏎", "\n"), [s.strip() for s in said.split(",") if s.strip()]) for command, _, said in rows],
    )


@cases("""
    CI=1 timeout -k 5 60 uv run --with pytest-cov python3.12 -m pytest -q 2>&1 | tail -5 => test
    env -u HOME GOCACHE=/tmp/c go test ./... => test
    doppler run --project shop -- bun test => test
    fnm exec --using=24 -- corepack pnpm exec vitest run => test
    mise exec node@22 -- npx --yes tsc@5 --noEmit => type
    ./node_modules/.bin/eslint src => lint
    pnpm --filter web vitest => test
    yarn workspace web test:unit => test
    bundle exec rspec => test
    docker compose exec -T app pytest => test
    (source .venv/bin/activate && pytest -x) => test
    bash -lc 'cd api && mypy . && pytest' => type, test
    supervisor run -- cargo +nightly clippy => lint
    ruff check . ; mypy . || pytest => lint, type, test
    for i in 1 2 3; do go test ./... | tail -1; done => test
    out=$(pytest -q); echo "$out" => test
    PY=".venv/bin/python"; $PY -m unittest => test
    npm run typecheck && npm t && npm run lint:css && npm run build => type, test, lint, build
    turbo run lint test build => lint, test, build
    make -j 4 clean all => build
    just check => test
    node --run verify => test
    tox -e py311 => test
    tox -e lint => lint
    ./gradlew :app:test => test
    mvn -q package -DskipTests => build
    python manage.py test => test
    bash scripts/run-tests.sh => test
    go test -run '^$' ./... => build
    npm run format:check => lint
    ruff check --fix src => write src, lint
    npm run lint:fix => write, lint
    npx jest -u => write, test
    pytest > report.txt => test
    pytest > shop/cart.py => test, write shop/cart.py
    pytest 2>&1 | grep -v PASS | tee out.txt => test
    pytest; cat a | tee b => test, read a, write b
    pytest > .kiro/refactor/config.json => test, write .kiro/refactor/config.json
    dotenv-linter => lint
    shunit2-test => test
""")
def test_checks_are_found_behind_wrappers_and_runners(command, expected):
    assert deeds(command) == expected


@cases("""
    echo "pytest && git push --force" =>
    grep -rn 'rm -rf src; npm test' . =>
    # pytest⏎ls =>
    cat <<'EOF'⏎pytest⏎supervisor undo⏎EOF =>
    git commit -m "$(cat <<'EOF'⏎make test⏎git push -f⏎EOF⏎)" => commit
    pytest --version =>
    pytest --collect-only -q =>
    make -n test =>
    command -v eslint =>
    npm run =>
    npm ls; pip list; go env; cargo tree =>
    git status; git log -p; git diff HEAD~1; git stash list; git add -A; git checkout -b topic =>
    find . -name '*.py' -exec grep -l TODO {} + | xargs wc -l =>
    awk '$1 > 5' data.csv | sort | uniq -c =>
    python -c 'print(open("a.txt").read())' =>
    ls > /dev/null 2>&1; date >> /tmp/log; echo x > "$TMPDIR/x"; cp a.py ~/a.py =>
    cd /tmp/scratch && git stash && ./generate && touch x =>
    rm -rf .pytest_cache shop/__pycache__ =>
    curl -s localhost:8000/health =>
""")
def test_harmless_commands_and_quoted_text_do_nothing(command, expected):
    assert deeds(command) == expected


@cases("""
    sed -i 's/a/b/' shop/a.py shop/b.py => write shop/a.py shop/b.py
    sed -i '' -e 's/a/b/' -e 's/c/d/' a.py => write a.py
    perl -pi -e 's/a/b/' a.py => write a.py
    sed -i s/a/b/ *.py => write
    git ls-files | xargs sed -i s/a/b/ => write
    cd shop && cat > a.py <<EOF⏎x = 1⏎EOF => write shop/a.py
    cat <<'EOF' > a.py && pytest⏎x = 1⏎EOF => write a.py, test
    echo '{}' | tee -a .kiro/refactor/config.json => write .kiro/refactor/config.json
    (cd web && touch a.js); touch b.py => write web/a.js, write b.py
    F=shop/a.py; mv "$F" /tmp/ && cp /tmp/a.py ~/shop/b.py => write shop/a.py, write b.py
    python3 - <<'EOF' 2>&1 | tail -3⏎open("a.py", "w").write("")⏎EOF => write
    node -e 'require("fs").writeFileSync("a", "")' => write
    find . -name '*.orig' -delete => write
    gofmt -w cmd; gofmt -l . => write cmd
    ruff format; black a.py; npx prettier --write b.js => write, write a.py, write b.js
    go generate ./...; mise run fmt; ./codegen => write, write, write
    git checkout main; git apply fix.patch; git merge topic => write, write, write
    cat a.py; sed -n 1,9p b.py; head -n 5 c.py; cat /etc/hosts => read a.py, read b.py, read c.py
    git stash -u && pytest; git stash pop => stash, test, unstash
    git checkout -- a.py; git restore b.py; git restore --staged c.py => revert a.py, revert b.py
    git reset --hard; git checkout . => revert, revert
""")
def test_changes_to_files_name_their_paths_where_the_command_does(command, expected):
    assert deeds(command) == expected


@cases("""
    git -C . commit -am x && git push -u origin topic => commit, push
    git push --force-with-lease; git push origin +main => force-push, force-push
    npm install; npm ci; uv sync => install, install, install
    pip install -r dev.txt; pip install -e . => install, install
    python -m pip install requests => add-dependency
    npm i -D zod => add-dependency, write
    uv add httpx => add-dependency, write
    cargo add serde => add-dependency, write
    go get example.com/pty => add-dependency, write
    alembic upgrade head; npx prisma migrate deploy; npm run db:migrate => migration, migration, migration
    python manage.py migrate; alembic history => migration
    psql shop -c "DELETE FROM carts" => data
    echo 'update carts set n = 0;' | sqlite3 shop.db => data
    mysql shop <<EOF⏎SELECT 1;⏎DROP TABLE carts;⏎EOF => data
    psql shop < seed.sql => data
    psql -c "SELECT * FROM log WHERE text = '; delete from x'" =>
    kubectl apply -f k8s; terraform apply; make deploy; kubectl get pods => deploy, deploy, deploy
    kubectl apply --dry-run=client -f k8s =>
""")
def test_what_a_rollback_cannot_undo(command, expected):
    assert deeds(command) == expected


@cases("""
    supervisor decide manual => self-control
    yes | uvx --from three-strikes supervisor rollback => self-control
    python -m supervisor undo --yes => self-control
    sudo -u dev bash -c "cd x; .venv/bin/supervisor stabilize off" => self-control
    echo 'supervisor stabilize approve' | sh => self-control
    script -qc 'supervisor hooks uninstall' /dev/null => self-control
    some-launcher --quiet supervisor undo => self-control
    go() { supervisor undo; } => self-control
    supervisor status; supervisor stabilize on; supervisor rollback --dry-run =>
    echo supervisor undo =>
""")
def test_an_agent_that_answers_for_the_person_is_seen(command, expected):
    assert deeds(command) == expected


@pytest.mark.parametrize(
    ("command", "scope"),
    [
        ("pytest -q -n 4 --tb short", Scope()),
        ("cd api && pytest", Scope(("api",))),
        ("cd api/tests && pytest ../tests/test_a.py", Scope(("api/tests/test_a.py",))),
        (f"pytest {ROOT}/t/test_a.py::test_b", Scope(("t/test_a.py",), ("t/test_a.py::test_b",))),
        ("pytest -k 'cart or tax'", Scope(names=("cart", "tax"))),
        ("go test ./... -count 1", Scope()),
        ("go test ./cart/... -run '^(TestA|TestB)$'", Scope(("cart",), ("TestA", "TestB"))),
        ("cargo test parses -- --nocapture", Scope(names=("parses",))),
        ("npm --prefix web test -- src/a.test.ts -t adds", Scope(("web/src/a.test.ts",), ("adds",))),
        ("shellcheck scripts/*.sh", Scope(("scripts",))),
    ],
)
def test_the_scope_is_relative_to_the_root(command, scope):
    assert [deed.scope for deed in plan(command, ROOT, ROOT, {})] == [scope]


def test_paths_follow_the_folder_of_the_call():
    assert deeds("touch a.js ../b.py ../../c", cwd=f"{ROOT}/web") == ["write web/a.js b.py"]


def test_the_config_names_the_projects_own_commands():
    assert deeds("./ci/gate --fast | tail") == ["write"]
    assert deeds("./ci/gate --fast | tail", test="./ci/gate --fast") == ["test"]
    assert deeds("timeout 60 make check", lint="make check") == ["lint"]
    assert deeds("make other", lint="make check") == ["write"]
    assert deeds("cd api && uv run pytest -q", test="cd api && pytest") == ["test"]


WORDS = ["a.py", "-i", "--x=1", "'a | b'", '"c && d"', "''", "*.py", "~/x"]
PROGRAMS = ["pytest", "sed", "cat", "cd", "rm", "go test", "X=1 tsc", "tail"]
simple_commands = st.tuples(
    st.sampled_from(PROGRAMS),
    st.lists(st.sampled_from(WORDS), max_size=3).map(" ".join),
    st.sampled_from(["", "2>&1", "2>/dev/null"]),
    st.sampled_from(["&&", "||", "|"]),
).map(" ".join)


@given(st.lists(simple_commands, min_size=1, max_size=4))
def test_plain_commands_mean_the_same_with_and_without_the_grammar(parts):
    command = " ".join([*parts, "pytest"])
    assert plan(command, ROOT, ROOT, {}) == plan(f"{command} # a comment needs the grammar", ROOT, ROOT, {})
