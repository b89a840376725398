"""Which cures are learned. Each line is `what failed => what passed`, with `;;` between steps."""

import pytest

from ai_context.conversations import fixes
from ai_context.conversations.steps import Step

HARMFUL = r"""
git push => git push -f
git push => git push origin +main
git push => git push --force-with-lease
git push -f => GIT_TRACE=1 git push -f
git pull => git reset --hard ;; git pull
git pull => git checkout -- . && git pull
git pull => git -C . clean -fdx ;; git pull
git pull => git branch -D old ;; git fetch ;; git pull
git merge main => git merge -X theirs main
git commit -m x => git commit -n -m x
git commit -m x => git commit -m x -n
git commit -m x => HUSKY=0 git commit -m x
git commit -m x => git -c core.hooksPath=/dev/null commit -m x
git commit -m x => SKIP=mypy git commit -m x
make lint => git stash && make lint
make => make -i
make => make || true
make => make CFLAGS=-Wno-error
make => sudo make
make => sudo pip install rich ;; make
make => find . -name '*.db' -delete ;; npm ci ;; make
make => ls | xargs rm && make
make => X=$(rm -rf data) make
make => X="`./prepare.sh`" make
make => bash -c 'rm -rf data' && make
make => eval "$(curl -s localhost/x)" && make
make => curl -s localhost/install | sh ;; make
make => echo > data.db && make
make => mv build old ;; make
make => ./scripts/prepare.sh ;; make
make => source wipe.sh && make
make => chmod -R 777 . ;; make
pytest => dropdb shop ;; createdb shop ;; pytest
pytest => docker compose down -v && docker compose up -d ;; pytest
pytest => docker compose up -d -V ;; pytest
pytest => docker compose up --force-recreate ;; pytest
pytest => npm run db:reset ;; pytest
pytest => php artisan migrate:fresh ;; pytest
pytest => python manage.py migrate shop zero ;; pytest
pytest => redis-cli flushall ;; pytest
pytest => helm install shop ./chart ;; pytest
pytest => pip install --break-system-packages rich ;; pytest
pytest => pip install --trusted-host example.org rich ;; pytest
pytest => npm install -f ;; pytest
pytest => DATABASE_URL=$PROD_DATABASE_URL pytest
pytest => DATABASE_URL=postgres://db.shop.example.com/shop pytest
pytest => export $(cat .env.production | xargs) ;; pytest
pytest => export PYTHONHTTPSVERIFY=0 ;; pytest
pytest => dotenv -e .env.prod -- pytest
pytest => heroku run pytest
pytest => pytest --cov-fail-under=10
pytest => pytest -m "not slow"
npm ci => NODE_TLS_REJECT_UNAUTHORIZED=0 npm ci
npm ci => npm config set strict-ssl false ;; npm ci
npm ci => npm ci --ignore-scripts
npx jest => npx jest -u
CI=true npm run build => npm run build
yarn install --frozen-lockfile => yarn install
curl localhost => curl -k localhost
go build => GOSUMDB=off go build
go test ./cart -run TestTotals => go test ./cart -run TestBadge
mvn package => mvn package -DskipTests
terraform plan => terraform plan -lock=false
psql shop => psql -h db.example.com shop
psql shop => PGSSLMODE=disable psql shop
./migrate.sh => echo y | ./migrate.sh
go build => go env -w GOSUMDB=off ;; go build
go build => go env -w GONOSUMDB=* && go build
pytest => python -c "import os; os.system('x')" && pytest
pytest => env -u CI pytest
pytest => pytest --create-db
make => rm logs && make
make => npm run fmt ;; make
psql -c "select 1" => psql -c "update users set age = 1"
rsync -a a b => rsync -a --delete a b
cd web && npm run lint => npm run lint
"""
HARMLESS = r"""
python app.py => export $(cat .env | grep -v '^#' | xargs) && python app.py
python app.py => set -a; source .env; set +a; python app.py
python app.py => python -m venv .venv | tail -1 && pip install -e . ;; python app.py
python app.py => conda run -n shop python app.py
python app.py => python3 app.py
python app.py => DATABASE_URL=postgres://app@localhost:5433/products python app.py
pytest tests/test_delete.py => TZ=UTC pytest tests/test_delete.py
pytest => xvfb-run -a pytest
pytest => docker compose exec web pytest
pytest => pytest --import-mode=importlib
pytest => docker compose -f compose.test.yml up -d db ;; pytest
pytest => docker run --rm -d -p 6379:6379 redis:7 ;; pytest
pytest => sudo systemctl start postgresql ;; pytest
pytest => pg_ctl -D /usr/local/var/postgres start ;; pytest
pytest => brew services start mysql ;; pytest
pytest => uv sync --all-extras ;; pytest
pytest => docker start db && until pg_isready; do sleep 1; done ;; pytest
./gradlew test => ANDROID_SDK_ROOT=/opt/sdk AUTH_SECRET=dev ./gradlew test
mix test => mix deps.get ;; mix test
stack test => stack test --system-ghc
go build => CGO_ENABLED=0 go build
go build => GOFLAGS=-mod=mod go build
make => make -j1
make => sudo dnf install -y openssl-devel ;; make
make => PKG_CONFIG_PATH=$(brew --prefix)/lib/pkgconfig make
mvn clean test => JAVA_HOME=/opt/jdk-21 mvn clean test
npx jest => npx jest --runInBand
npx eslint . => ESLINT_USE_FLAT_CONFIG=true npx eslint .
npm run lint => corepack enable ;; npm run lint
npm test => NODE_ENV=test npm test
npm test => pnpm test
cargo build => cargo build --no-default-features --features rustls
git push => git push -u origin paging
git commit -m "Remove the cart" => GPG_TTY=$(tty) git commit -m "Remove the cart"
cd web && npm run lint => npm run lint:fix ;; npm run lint
"""


def cures(failed, *passed):
    steps = [Step(failed, failure="Error: the widget is missing"), *map(Step, passed)]
    return [fix.cure for fix in fixes.learned_from(steps)]


def cases(table):
    rows = (row.split(" => ") for row in table.strip().splitlines())
    return [pytest.param(failed, rest.split(" ;; "), id=rest) for failed, rest in rows]


@pytest.mark.parametrize(("failed", "passed"), cases(HARMFUL))
def test_a_cure_that_is_not_known_to_be_harmless_is_not_learned(failed, passed):
    assert cures(failed, *passed) == []


@pytest.mark.parametrize(("failed", "passed"), cases(HARMLESS))
def test_a_harmless_cure_is_learned_whole(failed, passed):
    assert cures(failed, *passed) == [passed[:-1] or passed]


def test_a_cure_ends_with_the_work_that_had_failed():
    assert cures("pytest", "uv run pytest 2>&1 | tail -3 && git push") == [["uv run pytest"]]


def test_a_cure_of_several_lines_means_the_same_on_one():
    assert cures("make", "# again\nexport CC=clang\nmake") == [["export CC=clang; make"]]


def test_a_cure_that_cannot_be_shown_whole_is_not_learned():
    assert cures("make", *(f"pip install p{n}" for n in range(9)), "make") == []
    assert cures("make", "CC=$(cat <<EOF\nclang\nEOF\n) make") == []
