"""Whatever stands between a URL and a working store gets one clear message, at once and without the password."""

import logging
import subprocess
import sys
import time
import traceback

import pytest
from hypothesis import given
from hypothesis import strategies as st

from remembrancer.errors import StorageError
from remembrancer.memory.drafts import Draft
from remembrancer.memory.saving import save
from remembrancer.storage.postgres.address import read_address
from tests.support.postgres import wait_until
from tests.support.programs import free_port

PASSWORD = "zebra7quartz"


@pytest.fixture
def refusal(home_at, caplog):
    caplog.set_level(logging.DEBUG)

    def refusal(url):
        started = time.monotonic()
        with pytest.raises(StorageError) as caught:
            home_at(url).context()
        assert time.monotonic() - started < 10
        assert PASSWORD not in "".join(traceback.format_exception(caught.value)) + caplog.text
        assert "\n" not in str(caught.value)
        return str(caught.value)

    return refusal


@pytest.mark.parametrize(
    "url",
    [
        f"mysql://me:{PASSWORD}@127.0.0.1/db",
        f"postgresql+psycopg://me:{PASSWORD}@127.0.0.1/db",
        f"postgresql://me:{PASSWORD}%zz@127.0.0.1/db",
        f"postgresql://me:x@{PASSWORD}@127.0.0.1/db",
        f"postgresql://me:12/{PASSWORD}@127.0.0.1/db",
        f"postgresql://me:{PASSWORD}",
        f"postgresql://me:{PASSWORD}@[::1/db",
        f"host=127.0.0.1 password=two {PASSWORD}",
    ],
)
def test_a_malformed_url_is_not_repeated(refusal, url):
    assert "DATABASE_URL is not a PostgreSQL URL" in refusal(url)


@given(st.lists(st.sampled_from([*"@/:?#%&=,[] 1", PASSWORD]), max_size=6).map("".join))
def test_no_unescaped_password_reaches_the_location(password):
    try:
        shown = read_address(f"postgresql://me:{password}@127.0.0.1:5432/db").location
    except StorageError as error:
        shown = str(error)
    assert PASSWORD not in shown


def test_every_unreachable_host_is_named(refusal):
    hosts = f"127.0.0.1:{free_port()},127.0.0.1:{free_port()}"
    message = refusal(f"postgresql://me:{PASSWORD}@{hosts}/db")
    assert f"postgresql://{hosts}/db" in message
    assert "Check that PostgreSQL is running" in message


def test_a_missing_database_is_named(refusal, cluster):
    assert 'database "absent" does not exist' in refusal(cluster.url("absent") + f"?password={PASSWORD}")


def test_a_wrong_password_is_refused_and_the_right_one_works(refusal, home_at, own_cluster):
    own_cluster.execute("CREATE ROLE keeper LOGIN SUPERUSER PASSWORD 'p@ss/word'")
    (own_cluster.data / "pg_hba.conf").write_text("host all all 127.0.0.1/32 scram-sha-256\n")
    own_cluster.stop("fast")
    own_cluster.start()
    url = own_cluster.url().replace("postgres@", "keeper:{}@")
    assert "Check the user and password" in refusal(url.format(PASSWORD))
    assert "word" not in home_at(f" {url.format('p%40ss%2Fword')}\n").context().store.engine.location


def test_a_role_that_may_not_create_the_extension_works_once_it_is_there(refusal, home_at, cluster, database):
    cluster.execute(f"CREATE ROLE {database} LOGIN; ALTER DATABASE {database} OWNER TO {database}")
    url = cluster.url(database).replace("postgres@", f"{database}:{PASSWORD}@")
    assert "As an administrator, run there: CREATE EXTENSION vector" in refusal(url)
    cluster.execute("CREATE EXTENSION vector", database)
    assert save(home_at(url).context(), Draft(content="The gate sticks.")).created


def test_a_role_that_may_not_create_tables_is_told_so(refusal, cluster, database):
    cluster.execute(f"CREATE ROLE {database} LOGIN; CREATE EXTENSION vector", database)
    assert "make the role the owner" in refusal(cluster.url(database).replace("postgres@", f"{database}@"))


def test_an_extension_off_the_search_path_is_explained(refusal, cluster, database):
    cluster.execute("CREATE SCHEMA extensions; CREATE EXTENSION vector SCHEMA extensions", database)
    assert "search_path" in refusal(cluster.url(database))


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
def test_a_database_that_is_not_utf8_is_refused(refusal, cluster, encoding):
    message = refusal(cluster.url(cluster.new_database(f"ENCODING {encoding} TEMPLATE template0")))
    assert encoding in message
    assert "UTF-8" in message


def test_another_programs_tables_are_left_alone(refusal, cluster, database):
    cluster.execute("CREATE TABLE postings AS SELECT 'a job offer' AS title", database)
    assert "another program's tables (postings)" in refusal(cluster.url(database))
    assert cluster.execute("SELECT * FROM postings", database) == [("a job offer",)]


def test_a_newer_format_is_refused_also_by_a_running_server(refusal, plain_home, cluster, database):
    running = plain_home.context()
    cluster.execute("INSERT INTO remembrancer_format VALUES (999)", database)
    assert "Upgrade Remembrancer" in refusal(cluster.url(database))
    with pytest.raises(StorageError, match="Upgrade Remembrancer"):
        save(running, Draft(content="The gate sticks."))
    assert cluster.execute("SELECT count(*) FROM memories", database) == [(0,)]


def test_the_command_says_only_the_message(home_at):
    done = home_at(f"postgresql://me:{PASSWORD}@127.0.0.1:{free_port()}/db").run("list", status=1)
    assert "Cannot connect" in done.stderr
    assert PASSWORD not in done.stdout + done.stderr
    assert "Traceback" not in done.stderr


def test_a_missing_extra_is_named(plain_home):
    script = "import sys; sys.modules['psycopg'] = None; from remembrancer.cli import main; main()"
    command = [sys.executable, "-c", script, "list"]
    done = subprocess.run(command, env=plain_home.environment(), capture_output=True, text=True)
    assert done.returncode == 1
    assert ".[postgres]" in done.stderr


def test_closing_leaves_no_connection(plain_home, cluster, database):
    plain_home.context().store.close()
    wait_until(lambda: not cluster.execute(f"SELECT 1 FROM pg_stat_activity WHERE datname = '{database}'"), 10)
