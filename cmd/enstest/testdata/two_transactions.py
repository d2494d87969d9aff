"""The PostgreSQL example with one thing wrong: the cookie is committed before the events."""

from poller import Json, call_json, poll
from postgres_poller import PostgresStore


class TwoTransactions(PostgresStore):
    def save(self, events: list[Json], cookie: str | None) -> None:
        super().save([], cookie)
        super().save(events, cookie)


poll(call_json, TwoTransactions())
