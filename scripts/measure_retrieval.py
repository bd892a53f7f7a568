"""Measure the BM25 baseline on a BEIR folder, and compare our metrics with trec_eval's on the same rankings.

python -m scripts.measure_retrieval DATA/benchmarks/scifact

On SciFact's 300 queries (Wadden et al. 2020), BM25 scores nDCG@10 0.686, recall@10 0.819 and MRR@10 0.649, and every
ranking metric equals trec_eval's.
"""

import argparse
import csv
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean

import ir_measures

from bench_core.checks.rag.retrieval import CUTOFFS, ranking_metrics
from bench_core.documents.bm25 import Bm25Index
from bench_core.documents.corpus import read_corpus

Judgements = Mapping[str, dict[str, int]]
Rankings = Mapping[str, Sequence[str]]
_THEIR_NAMES = {"ndcg_at_10": "nDCG@10", "mrr": "RR", "hit_rate": "Success@1000", "source_coverage": "R@1000"}
_THEIR_NAMES |= {f"recall_at_{k}": f"R@{k}" for k in CUTOFFS}


def rank(folder: Path, k: int = 10) -> tuple[Rankings, Judgements]:
    judgements: dict[str, dict[str, int]] = defaultdict(dict)
    with (folder / "qrels" / "test.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            judgements[row["query-id"]][row["corpus-id"]] = int(row["score"])
    index = Bm25Index(read_corpus(folder).documents)
    with (folder / "queries.jsonl").open(encoding="utf-8") as file:
        queries = {query["_id"]: query["text"] for query in map(json.loads, file)}
    return {name: [chunk.document_id for chunk in index.search(queries[name], k)] for name in judgements}, judgements


def compare(rankings: Rankings, judgements: Judgements) -> dict[str, tuple[float, float]]:
    """Each metric's mean, and its largest gap to trec_eval on any one query."""
    ours = {
        query: ranking_metrics(ranking, {name: grade for name, grade in judgements[query].items() if grade > 0})
        for query, ranking in rankings.items()
    }
    run = {query: {name: -float(place) for place, name in enumerate(ranking)} for query, ranking in rankings.items()}
    table = {}
    for name, theirs in _THEIR_NAMES.items():
        results = ir_measures.pytrec_eval.iter_calc([ir_measures.parse_measure(theirs)], dict(judgements), run)
        gap = max(abs(result.value - ours[result.query_id][name]) for result in results)
        table[name] = (fmean(metrics[name] for metrics in ours.values()), gap)
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    rankings, judgements = rank(parser.parse_args().folder)
    print(f"{len(rankings)} queries, top 10")
    for name, (mean, gap) in compare(rankings, judgements).items():
        print(f"{name:16} {mean:.4f}   largest gap to trec_eval {gap:.1e}")


if __name__ == "__main__":
    main()
