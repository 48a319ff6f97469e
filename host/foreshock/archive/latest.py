"""The last ranking that a flow made, kept in the index for other threads and processes."""

from foreshock.archive.index import Index
from foreshock.archive.ranking import Ranking
from foreshock.flow.store import codec


def keep_ranking(index: Index, ranking: Ranking) -> None:
    packed = codec.encode(ranking)
    with index.database.write() as connection:
        connection.execute("REPLACE INTO latest VALUES (1, ?)", [packed])


def latest_ranking(index: Index) -> Ranking | None:
    with index.database.read() as connection:
        row = connection.execute("SELECT ranking FROM latest").fetchone()
    ranking: Ranking | None = codec.decode(row[0]) if row else None
    return ranking
