"""The landing folder as a spool: nothing is lost and nothing is doubled."""

import json
import os
import subprocess
import sys
import time

import pytest
import snowflake.connector

import evalmart
from evalmart import settings, warehouses
from evalmart.events import EventType, new_event
from evalmart.landing.batches import write_batch
from evalmart.runs import invocation
from evalmart.warehouses.snowflake import shipper
from tests.snowflake.accounts import sql

PROMPT = "My card is 4111-1111, isn't it? \\ $$ é 店"


@pytest.fixture
def account(shared_account):
    sql(shared_account, "builder", "delete from db.evalmart_raw.events")
    sql(shared_account, "builder", "remove '@db.evalmart_raw.spool'")
    shared_account.statements.clear()
    yield shared_account
    shared_account.is_down = False
    warehouses.disconnect()


def span(text=PROMPT):
    return new_event(EventType.SPAN, "answer", {"input": text}, app_name="support", record_id="r")


def run_event(name="created"):
    return new_event(EventType.RUN, name, {"run_name": "é"}, app_name="support", run_id="run")


def loaded(account):
    return [
        row[0] for row in sql(account, "builder", "select event_id from db.evalmart_raw.events")
    ]


def staged(account):
    return sql(account, "builder", "list @db.evalmart_raw.spool")


def test_batches_load_intact_and_their_text_stays_out_of_query_history(account):
    warehouse = warehouses.connect("writer")
    events = [span(), span(), span("other")]
    write_batch(events[:2])
    write_batch(events[2:])

    assert warehouse.sync(20)

    rows = warehouse.query_events("select * from evalmart__events order by timestamp")
    assert list(rows["event_id"]) == [event.event_id for event in events]
    assert json.loads(rows["record_attributes"][0]) == {"input": PROMPT}
    assert rows["timestamp"][0].value == events[0].timestamp * 1000
    assert not any("4111" in statement for statement in account.statements)
    assert sum(statement.startswith("copy into") for statement in account.statements) == 1
    assert not list(settings.landing_dir().rglob("*.parquet"))
    warehouses.disconnect()
    assert staged(account) == []


def test_the_shipper_works_unasked(account, monkeypatch):
    monkeypatch.setenv("EVALMART_LOAD_SECONDS", "0.05")
    warehouses.connect("writer")
    batch = write_batch([event := span()])
    deadline = time.monotonic() + 20
    while batch.exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert loaded(account) == [event.event_id]


def test_by_default_a_warehouse_can_suspend_and_machines_wake_it_together():
    interval = shipper.load_interval()
    assert interval > 600  # Snowflake's default AUTO_SUSPEND
    started = [1_800_000_001, 1_800_000_444.5]
    assert len({now + shipper.seconds_to_next_load(interval, now) for now in started}) == 1


@pytest.mark.parametrize("text", ["soon", "0", "-5", "nan", "inf"])
def test_an_interval_that_is_not_one_is_refused(monkeypatch, text):
    monkeypatch.setenv("EVALMART_LOAD_SECONDS", text)
    with pytest.raises(evalmart.InputError, match="EVALMART_LOAD_SECONDS must be"):
        shipper.load_interval()


def test_one_round_ships_all_that_has_gathered(home, monkeypatch):
    monkeypatch.setattr(shipper, "FILES_PER_LOAD", 2)
    batches = [write_batch([span()]) for _ in range(5)]
    ship = shipper.Shipper(batches[0].parent, lambda loaded: [path.unlink() for path in loaded])
    ship._ship_all()
    assert ship.spooled() == []


def test_a_repeated_key_does_not_keep_a_batch_out(account):
    warehouse = warehouses.connect("writer")
    write_batch([event := span()._replace(record_attributes=b'{"1": "a", "1": "b"}')])
    assert warehouse.sync(20)
    assert loaded(account) == [event.event_id]


def test_an_outage_loses_nothing_and_stops_nothing(account, caplog):
    account.is_down = True
    warehouse = warehouses.connect("writer")
    warehouse.register_app("support", "v7")
    batch = write_batch([first := span()])
    warehouse.append([second := run_event()])

    assert not warehouse.sync(0.3)
    assert batch.exists()
    assert "Events wait in" in caplog.text

    account.is_down = False
    assert warehouse.run_events("support") == [second]
    warehouse.append([third := run_event("cancelled")])
    assert warehouse.sync(20)
    assert sorted(loaded(account)) == sorted(e.event_id for e in (first, second, third))
    assert account.agents["DB", "EVALS", "SUPPORT"] == ["v7"]


def test_a_run_ends_and_says_so_when_snowflake_goes_away_under_it(account, monkeypatch, caplog):
    monkeypatch.setattr(invocation, "SYNC_SECONDS", 0.2)

    def answer(question):
        account.is_down = True
        return "Nine."

    app = evalmart.App(answer, app_name="support", app_version="v7", connection="writer")
    spec = {"RECORD_ROOT.INPUT": "q"}
    config = evalmart.RunConfig(
        run_name="cut", source_type="DATAFRAME", dataset_name="faq", dataset_spec=spec
    )
    run = app.add_run(run_config=config)

    assert run.start([{"q": "When?"}, {"q": "Where?"}]) == "INVOCATION_COMPLETED"
    assert "did not reach the warehouse" in caplog.text

    account.is_down = False
    assert warehouses.connect().sync(20)
    assert sql(account, "builder", "select count_if(is_root)::int from db.evalmart_raw.events") == [
        (2,)
    ]


@pytest.mark.parametrize("statement", ["put", "copy into", "remove"])
def test_a_lost_reply_doubles_nothing(account, statement):
    account.lose_reply_to.append(statement)
    warehouse = warehouses.connect("writer")
    write_batch([event := span()])
    assert warehouse.sync(20)
    warehouses.disconnect()
    assert not account.lose_reply_to
    assert loaded(account) == [event.event_id]


def test_an_expired_login_is_renewed(account):
    warehouse = warehouses.connect("writer")
    warehouse.append([run_event()])
    account.expire_sessions()
    write_batch([span()])
    assert warehouse.sync(20)
    assert len(loaded(account)) == 2


def test_a_batch_that_snowflake_cannot_read_is_set_aside(account, home):
    warehouse = warehouses.connect("writer")
    write_batch([first := span()])
    bad = write_batch([span()._replace(record_attributes=b"{not json")])
    write_batch([last := span()])

    assert not warehouse.sync(20)

    assert sorted(loaded(account)) == sorted([first.event_id, last.event_id])
    assert (home / "rejected" / bad.name).exists()
    assert "Snowflake refused" in (home / "rejected" / f"{bad.stem}.txt").read_text()


def test_nothing_loads_inside_the_callers_transaction(account):
    with snowflake.connector.connect(**account.settings("writer")) as connection:
        warehouse = warehouses.connect(connection)
        connection.cursor().execute("begin")
        write_batch([event := span()])
        assert not warehouse.sync(0.5)
        connection.cursor().execute("rollback")
        assert warehouse.sync(20)
        warehouses.disconnect()
        assert not connection.is_closed()
    assert loaded(account) == [event.event_id]


def test_run_events_reach_another_machine_at_once(account, monkeypatch, tmp_path):
    warehouses.connect("writer").append([event := run_event()])
    warehouses.disconnect()
    monkeypatch.setenv("EVALMART_HOME", str(tmp_path / "elsewhere"))

    (seen,) = warehouses.connect("builder").run_events("support")

    assert seen[:11] == event[:11]
    assert json.loads(seen.record_attributes) == {"run_name": "é"}


def test_a_script_ships_its_spans_as_it_exits(account):
    script = """
import evalmart
evalmart.init("support", connection="writer")
evalmart.instrument(lambda question: "Nine.")("When?")
"""
    done = subprocess.run([sys.executable, "-c", script], env=os.environ, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    assert len(loaded(account)) == 1
