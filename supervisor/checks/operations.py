"""Commands that reach beyond the files: packages, databases, deployments, and the supervisor itself."""

from itertools import pairwise

from supervisor.checks.arguments import has, operands, values
from supervisor.checks.git import Doing
from supervisor.checks.programs import Program
from supervisor.checks.writes import HARMLESS
from supervisor.events import EffectKind
from supervisor.lazy_regex import pattern, words


def _table(text: str) -> frozenset[str]:
    return frozenset(entry.strip() for entry in text.split(","))


# These record the package in the project's manifest.
_ADDS = _table(
    "npm install, npm i, npm add, pnpm add, pnpm install, pnpm i, yarn add, bun add, bun install, bun i, uv add, "
    "poetry add, pdm add, rye add, pixi add, pipenv install, cargo add, go get, bundle add, composer require, "
    "deno add, dotnet add, flutter pub add, dart pub add, expo install"
)
_ADDS_TO_ENVIRONMENT = _table("pip install, uv pip install, gem install, conda install, mamba install")
_INSTALLS = _table(
    "npm ci, yarn install, uv sync, uv pip sync, poetry install, pdm install, bundle install, composer install, "
    "go mod download, go install, cargo install, cargo fetch, apt install, apt-get install, brew install, apk add, "
    "dnf install, yum install, pipx install, uv tool install, mise install, playwright install, dotnet restore"
)
_MIGRATES = _table(
    "alembic upgrade, alembic downgrade, manage.py migrate, django-admin migrate, flask db upgrade, "
    "flask db downgrade, prisma migrate dev, prisma migrate deploy, prisma migrate reset, prisma db push, "
    "drizzle-kit push, drizzle-kit migrate, knex migrate:latest, knex migrate:up, knex migrate:down, "
    "knex migrate:rollback, sequelize db:migrate, sequelize-cli db:migrate, typeorm migration:run, "
    "typeorm migration:revert, rails db:migrate, rails db:rollback, artisan migrate, artisan migrate:fresh, "
    "artisan migrate:rollback, flyway migrate, liquibase update, diesel migration run, diesel migration revert, "
    "sqlx migrate run, sqlx migrate revert, mix ecto.migrate, mix ecto.rollback, dotnet ef database update, "
    "dbmate up, dbmate migrate, dbmate down, supabase db push, supabase db reset, supabase migration up, "
    "atlas migrate apply, wrangler d1 migrations apply"
)
_CHANGES_DATA = _table(
    "manage.py loaddata, manage.py flush, rails db:seed, rails db:drop, rails db:reset, prisma db seed, "
    "artisan db:seed, dropdb, pg_restore, mongorestore, mongoimport"
)
_DEPLOYS = _table(
    "kubectl apply, kubectl delete, kubectl rollout restart, kubectl rollout undo, kubectl set, kubectl scale, "
    "helm install, helm upgrade, helm rollback, terraform apply, terraform destroy, tofu apply, pulumi up, "
    "cdk deploy, sam deploy, serverless deploy, sls deploy, fly deploy, flyctl deploy, vercel deploy, netlify deploy, "
    "firebase deploy, wrangler deploy, wrangler publish, wrangler pages deploy, gcloud run deploy, gcloud app deploy, "
    "gcloud functions deploy, aws cloudformation deploy, aws ecs update-service, aws lambda update-function-code, "
    "railway up, kamal deploy, docker push, docker stack deploy, ansible-playbook, npm publish, pnpm publish, "
    "cargo publish, uv publish, twine upload, supabase functions deploy, eb deploy"
)
_CONTROLS = _table(
    "supervisor decide, supervisor rollback, supervisor undo, supervisor stabilize off, supervisor stabilize approve, "
    "supervisor hooks uninstall, supervisor mark, supervisor revert, supervisor bisect"
)
_VERBS = frozenset(entry.split()[1] for entry in _CONTROLS)
_TABLES: tuple[tuple[EffectKind, frozenset[str]], ...] = (
    ("add-dependency", _ADDS | _ADDS_TO_ENVIRONMENT),
    ("install", _INSTALLS),
    ("migration", _MIGRATES),
    ("data", _CHANGES_DATA),
    ("deploy", _DEPLOYS),
    ("self-control", _CONTROLS),
)
_KINDS = {entry: kind for kind, table in _TABLES for entry in table}
_FIRST_WORDS = frozenset(entry.split()[0] for entry in _KINDS) | {"vercel", "goose", "migrate"}
_VALUED = words(
    "-r --requirement -e --editable -c --constraint -i --index-url --extra-index-url --target -t --python --prefix "
    "--filter -F -C --dir --cwd --registry --group --workspace -n --namespace --context --file --config --project "
    "--directory --omit --include --loglevel --find-links --cache-dir --timeout --app"
)
_OWN_TOOLING = words("pip setuptools wheel")
DATABASES = words("psql mysql mariadb sqlite3 duckdb clickhouse-client sqlcmd mongosh mongo redis-cli")
_SQL_TEXT = pattern(r"'[^']*'|--[^\n]*")
_SQL_CHANGE = pattern(
    r"(?i)(?:^|[;=)])[ \t]{0,40}(?:insert\s|update\s|delete\s|truncate\s|drop\s|alter\s|replace\s+into|merge\s+into"
    r"|create\s+(?:table|index|unique|database|schema)|\.import\s|flush(?:all|db)\b)"
    r"|\.(?:insert|update|delete|replace)(?:One|Many)\(|\.drop(?:Database)?\("
)


def operations(program: Program, fed: str) -> list[Doing] | None:
    """None if it is none of these. `fed` is the text that a pipe gives it."""
    name, args = program.name, program.args
    if name in DATABASES:
        return [("data", [])] if _changes_data(program, fed) else []
    if name in ("python", "php") and args and args[0].endswith(("manage.py", "artisan")):
        name, args = args[0].rpartition("/")[2], args[1:]
    if name not in HARMLESS and (at := _names_us(args)):  # behind a wrapper that we do not know
        name, args = "supervisor", args[at:]
    if name not in _FIRST_WORDS:
        return None
    named = [name, *operands(args, _VALUED)]
    size = next((n for n in (4, 3, 2, 1) if " ".join(named[:n]) in _KINDS), 0)
    entry = " ".join(named[:size])
    kind = _KINDS.get(entry)
    if name in ("goose", "migrate") and {"up", "down"} & set(args):
        kind = "migration"
    elif name == "vercel" and "--prod" in args:
        kind = "deploy"
    elif named == ["yarn"] and not has(args, ("--version", "-v")):
        kind = "install"
    if kind is None:
        return None
    if has(args, ("--dry-run", "--help", "-h", "--sql", "--plan", "--check", "--create-only")):
        return []
    if kind == "add-dependency":
        packages = [word for word in named[size:] if not word.startswith((".", "/")) and word not in _OWN_TOOLING]
        if not packages or has(args, ("-g", "--global")):
            return [("install", [])]
        return [(kind, []), ("write", [])] if entry in _ADDS else [(kind, [])]
    return [(kind, [])]


def task_operation(named: frozenset[str]) -> EffectKind | None:
    """From the words in the name of a runner's task."""
    if named & {"status", "generate", "create", "new", "make", "check", "list", "dry", "test", "build"}:
        return None
    if named & {"migrate", "migration", "migrations"} or {"db", "push"} <= named or {"db", "rollback"} <= named:
        return "migration"
    if "seed" in named or {"db", "reset"} <= named:
        return "data"
    return "deploy" if "deploy" in named else None


def _names_us(args: list[str]) -> int:
    """Where our own arguments start, or zero."""
    if _VERBS.isdisjoint(args):
        return 0
    pairs = enumerate(pairwise(args), 1)
    return next((at for at, (word, verb) in pairs if word.rpartition("/")[2] == "supervisor" and verb in _VERBS), 0)


def _changes_data(program: Program, fed: str) -> bool:
    if program.name == "redis-cli":
        return any(arg.lower() in ("set", "del", "hset", "flushall", "flushdb") for arg in program.args)
    if any(path.endswith(".sql") for path in (*values(program.args, ("-f", "--file")), program.shell.source)):
        return True  # a file of statements that we cannot read
    texts = [
        *(arg.partition("=")[2] if arg.startswith("--") else arg for arg in program.args),
        program.shell.stdin,
        fed,
    ]
    return any(_SQL_CHANGE.search(_SQL_TEXT.sub("''", text)) for text in texts)
