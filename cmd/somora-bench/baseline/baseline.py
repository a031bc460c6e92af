"""The stack that somora is measured against: SQLite FTS5, sqlite-vec and ONNX Runtime.

It indexes a vault unless its database exists, then answers somora's search route on
loopback. Once it listens it writes a report in JSON: its address, and what it indexed.
"""

import argparse
import json
import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

import apsw
import numpy as np
import onnxruntime  # type: ignore[import-untyped]
import sqlite_vec  # type: ignore[import-untyped]
from tokenizers import Tokenizer, Truncation

# Chunks aim at 400 tokens and overlap by 80, at four characters a token.
TARGET_CHARS, OVERLAP_CHARS = 1600, 320
VECTOR_WEIGHT, KEYWORD_WEIGHT = 0.7, 0.3
NAME_BOOST, PAGE_SUPPORT = 1.5, 0.3
MAX_TERMS = 64

FRONTMATTER = re.compile(r"\A---\n.*?^---$", re.DOTALL | re.MULTILINE)
PARAGRAPH = re.compile(r"(?:^[^\S\n]*\S.*\n?)+", re.MULTILINE)
WORD = re.compile(r"\w+")

# A generous list favours the baseline: each common word left in a query costs FTS5 time.
STOPWORDS = frozenset(
    WORD.findall("""
    about above after again against all also am an and any are as at be because been before
    being below between both but by can could did do does doing down during each few for from
    further had has have having he her here hers him his how if in into is it its just know me
    more most my no nor not now of off ok okay on once only or other our out over own please
    same she should so some such tell than thanks that the their them then there these they
    this those through to too under until up us very was we were what when where which while
    who whom why will with would yes you your
    aber als auch auf aus bei bin bis bitte danke das dass dem den der des die doch du ein eine
    einem einen einer er es für hat ich ihr im ist ja mal mir mit nach nein nicht noch nur oder
    sich sie sind über um und uns vom von vor war wie wir wo zu zum zur
    """)
)


class Passage(NamedTuple):
    line: int
    end_line: int
    text: str


def paragraphs(note: str) -> Iterator[Passage]:
    r"""Split a note on blank lines, leaving out its frontmatter.

    >>> [tuple(p) for p in paragraphs("---\na: 1\n---\none\ntwo\n \nthree")]
    [(4, 5, 'one\ntwo'), (7, 7, 'three')]
    """
    frontmatter = FRONTMATTER.match(note)
    line, seen = 1, 0
    for match in PARAGRAPH.finditer(note, frontmatter.end() if frontmatter else 0):
        line += note.count("\n", seen, match.start())
        seen = match.start()
        text = match[0].rstrip("\n")
        yield Passage(line, line + text.count("\n"), text)


def size(parts: list[Passage]) -> int:
    return sum(len(p.text) for p in parts)


def join(parts: list[Passage]) -> Passage:
    return Passage(parts[0].line, parts[-1].end_line, "\n\n".join(p.text for p in parts))


def chunks(note: str) -> Iterator[Passage]:
    r"""Pack whole paragraphs up to the target; each chunk opens with the end of the last.

    >>> def lines(*sizes):
    ...     return [c[:2] for c in chunks("\n\n".join("x" * n for n in sizes))]
    >>> lines(700, 400, 400, 400)  # the third paragraph is the overlap
    [(1, 5), (5, 7)]
    >>> lines(900, 900)  # an overlap is never the whole chunk
    [(1, 1), (3, 3)]
    >>> lines(2000, 100)  # a long paragraph stands alone
    [(1, 1), (3, 3)]
    """
    held: list[Passage] = []
    for paragraph in paragraphs(note):
        if held and size(held) + len(paragraph.text) > TARGET_CHARS:
            yield join(held)
            start = len(held)
            while start > 1 and size(held[start:]) < OVERLAP_CHARS:
                start -= 1
            held = held[start:]
        held.append(paragraph)
    if held:
        yield join(held)


class Model:
    """A sentence model: mean pooling, unit length."""

    def __init__(self, graph: Path, tokenizer: Path, max_tokens: int) -> None:
        # One single-threaded call per core, a text at a time, beats both a
        # threaded session and batches sorted by length.
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        onnxruntime.disable_telemetry_events()
        self.session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self.dims = int(self.session.get_outputs()[0].shape[-1])
        self.tokenizer = Tokenizer.from_file(str(tokenizer)).compile()
        self.truncation = Truncation(max_length=max_tokens)

    def encode(self, text: str) -> tuple[int, ...]:
        return tuple(self.tokenizer.encode(text, padding=None, truncation=self.truncation).ids)

    def embed(self, tokens: tuple[int, ...]) -> bytes:
        ids = np.array([tokens], dtype=np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        mean = self.session.run(None, inputs)[0][0].mean(axis=0)
        return bytes((mean / np.linalg.norm(mean)).tobytes())


def connect(database: Path) -> apsw.Connection:
    db = apsw.Connection(str(database))
    db.enable_load_extension(True)
    db.load_extension(sqlite_vec.loadable_path())
    db.pragma("page_size", 65536)
    db.pragma("journal_mode", "wal")
    db.pragma("synchronous", "normal")
    db.pragma("mmap_size", 1 << 32)
    db.pragma("cache_size", -64_000)
    return db


def read_vault(vault: Path) -> Iterator[tuple[str, Passage]]:
    for file in sorted(vault.rglob("*.md")):
        path = file.relative_to(vault)
        if file.is_file() and not any(part.startswith(".") for part in path.parts):
            for chunk in chunks(file.read_text("utf-8-sig", "replace")):
                yield path.as_posix(), chunk


def build(database: Path, vault: Path, model: Model, ready_made: Path | None) -> dict[str, int]:
    """Index the vault in one transaction, with the model's vectors or ready-made ones."""
    rows = list(read_vault(vault))
    db = connect(database)
    with db, ThreadPoolExecutor(os.cpu_count()) as pool:
        jobs: dict[tuple[int, ...], Future[bytes]] = {}
        if ready_made:
            table = np.fromfile(ready_made, "<f4").reshape(-1, model.dims)
            vectors = (table[i % len(table)].tobytes() for i in range(len(rows)))
        else:
            # Equal texts are embedded once, and the model runs while FTS5 is filled.
            encoded = []
            for _, chunk in rows:
                encoded.append(ids := model.encode(chunk.text))
                if ids not in jobs:
                    jobs[ids] = pool.submit(model.embed, ids)
            vectors = (jobs[ids].result() for ids in encoded)
        db.execute(f"""
            create table chunks(id integer primary key, path, line, end_line, text);
            create virtual table words using fts5(
                text, content=chunks, content_rowid=id, tokenize=unicode61);
            create virtual table vectors using vec0(vector float[{model.dims}]);
        """)
        db.executemany(
            "insert into chunks values(?, ?, ?, ?, ?)",
            ((i, path, *chunk) for i, (path, chunk) in enumerate(rows)),
        )
        db.execute("insert into words(words) values('rebuild'), ('optimize')")
        db.executemany("insert into vectors(rowid, vector) values(?, ?)", enumerate(vectors))
    db.close()  # checkpoints, so that searches read the mapped file and not the log
    return {"chunks": len(rows), "embedded": len(jobs), "tokens": sum(map(len, jobs))}


def query_terms(query: str) -> list[str]:
    """
    >>> query_terms("What about the Boiler, a boiler?"), query_terms("who is it")
    (['boiler'], ['who', 'is', 'it'])
    """
    terms = [t for t in dict.fromkeys(WORD.findall(query.lower())) if len(t) > 1]
    return ([t for t in terms if t not in STOPWORDS] or terms)[:MAX_TERMS]


def normalise(scores: dict[int, float]) -> dict[int, float]:
    """
    >>> normalise({1: 2.0, 2: 4.0, 3: 3.0}), normalise({1: 7.0})
    ({1: 0.0, 2: 1.0, 3: 0.5}, {1: 1.0})
    """
    low, high = min(scores.values(), default=0), max(scores.values(), default=0)
    return {i: (s - low) / (high - low) if high > low else 1.0 for i, s in scores.items()}


def name_boost(path: str, terms: set[str]) -> float:
    """
    >>> [name_boost("House/Old boiler.md", t) for t in ({"old"}, {"house"}, {"old", "boiler"})]
    [1.0, 1.5, 2.25]
    """
    slug = path.lower().removesuffix(".md")
    long_terms = {t for t in terms if len(t) >= 4}
    name = WORD.findall(slug.rpartition("/")[2])
    in_slug = not long_terms.isdisjoint(WORD.findall(slug))
    whole_name = bool(long_terms) and len(name) >= 2 and terms.issuperset(name)
    return NAME_BOOST ** (in_slug + whole_name)


@dataclass
class Hit:
    path: str
    line: int
    end_line: int
    text: str
    score: float

    def holds(self, other: "Hit") -> bool:
        return (
            self.path == other.path and self.line <= other.line <= other.end_line <= self.end_line
        )


def rank(hits: list[Hit], limit: int) -> list[Hit]:
    """Let a page's other chunks support its best, and collapse nested ranges.

    >>> found = [Hit("a", 1, 2, "", 0.8), Hit("a", 1, 4, "", 0.5), Hit("b", 1, 1, "", 0.9)]
    >>> [(h.path, h.end_line, round(h.score, 2)) for h in rank(found, 5)]
    [('a', 4, 0.95), ('b', 1, 0.9)]
    """
    pages = defaultdict(list)
    for hit in sorted(hits, key=lambda h: -h.score):
        pages[hit.path].append(hit)
    for best, *rest in pages.values():
        best.score += PAGE_SUPPORT * sum(h.score for h in rest[:2] if h.score >= best.score / 2)
    kept: list[Hit] = []
    for hit in sorted(hits, key=lambda h: -h.score)[: 3 * limit]:
        twin = next((k for k in kept if k.holds(hit) or hit.holds(k)), None)
        if twin is None:
            kept.append(hit)
        elif hit.holds(twin):
            twin.line, twin.end_line, twin.text = hit.line, hit.end_line, hit.text
    return kept[:limit]


class Index:
    """Hybrid search for one client at a time. Its two sides run on a core each."""

    def __init__(self, database: Path, model: Model) -> None:
        self.model = model
        self.db, self.keyword_db = connect(database), connect(database)
        self.keyword_thread = ThreadPoolExecutor(1)

    def by_keyword(self, terms: list[str], pool: int) -> dict[int, float]:
        if not terms:
            return {}
        rows = self.keyword_db.execute(
            "select rowid, -bm25(words) s from words where words match ? order by s desc limit ?",
            (" OR ".join(f'"{t}"' for t in terms), pool),
        )
        return normalise(dict(rows))

    def by_vector(self, query: str, pool: int) -> dict[int, float]:
        rows = self.db.execute(
            "select rowid, 1 / (1 + distance) from vectors where vector match ? and k = ?",
            (self.model.embed(self.model.encode(query)), pool),
        )
        return normalise(dict(rows))

    def search(self, query: str, limit: int) -> list[Hit]:
        terms, pool = query_terms(query), max(4 * limit, 20)
        pending = self.keyword_thread.submit(self.by_keyword, terms, pool)
        vector, keyword = self.by_vector(query, pool), pending.result()
        rows = self.db.execute(
            "select * from chunks where id in (select value from json_each(?))",
            (json.dumps(list(vector | keyword)),),
        )
        hits = []
        for i, path, line, end_line, text in rows:
            score = VECTOR_WEIGHT * vector.get(i, 0) + KEYWORD_WEIGHT * keyword.get(i, 0)
            hits.append(Hit(path, line, end_line, text, score * name_boost(path, set(terms))))
        return rank(hits, limit)


def listen(index: Index) -> ThreadingHTTPServer:
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"  # keep-alive
        disable_nagle_algorithm = True
        wbufsize = 1 << 16  # head and body leave in one write

        def do_GET(self) -> None:
            query = parse_qs(urlsplit(self.path).query)
            hits = index.search(query["q"][0], int(query["limit"][0]))
            body = json.dumps({"hits": [vars(h) for h in hits]}).encode()
            self.send_response_only(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    return ThreadingHTTPServer(("127.0.0.1", 0), Handler)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("vault", "database", "model", "tokenizer", "report"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    parser.add_argument("--max-tokens", type=int, required=True)
    parser.add_argument("--vectors", type=Path, help="float32 rows to load instead of embedding")
    args = parser.parse_args()

    model = Model(args.model, args.tokenizer, args.max_tokens)
    built = {} if args.database.exists() else build(args.database, args.vault, model, args.vectors)
    server = listen(Index(args.database, model))
    versions = (
        f"SQLite {apsw.sqlite_lib_version()}, sqlite-vec {sqlite_vec.__version__}, "
        f"ONNX Runtime {onnxruntime.__version__}, Python {sys.version.split()[0]}"
    )
    url = f"http://127.0.0.1:{server.server_port}"
    args.report.write_text(json.dumps({"url": url, "versions": versions, **built}))
    server.serve_forever(poll_interval=3600)  # the default would wake it twice a second


if __name__ == "__main__":
    main()
