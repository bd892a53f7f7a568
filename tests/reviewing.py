"""Labels and second opinions for tests. A row is (run, model, task, repeat)."""

from bench_core.analysis.trust.audit_order import audit_turns, first_to_audit
from bench_core.review.labels import Label, give_labels, labels_by_row, last_label, subject_of, undo_label
from bench_core.schema import Verdict
from bench_core.store.database import Store
from bench_core.store.results import load_records
from bench_core.store.verdicts import add_verdicts, later_verdicts


def drawn_for_audit(rows, count):
    """Return the first rows of a frame that the Review page's blind audit shows."""
    return first_to_audit(audit_turns(rows), count, lambda index: rows.loc[index])


def record(row):
    (found,) = load_records(Store(), [row])
    return found


def label_rows(verdicts, queue="task", reviewer="Ann", check=None, note=""):
    """Label each row of {row: passed} under the standard that it has now, and return how many labels were new."""
    subjects = {row: subject_of(record(row), check) for row in verdicts}
    return give_labels(Store(), [Label(subjects[row], queue, reviewer, verdicts[row], note) for row in verdicts])


def label(row, passed, queue="task", reviewer="Ann", check=None, note=""):
    return label_rows({row: passed}, queue, reviewer, check, note)


def undo(run_id, queue="task", reviewer="Ann", check=None):
    """Take back the reviewer's newest label in this queue, as Undo does, and return its row if there was one."""
    newest = last_label(labels_by_row(Store(), [run_id], check), reviewer, queue)
    if newest is None:
        return None
    row, given = newest
    undo_label(Store(), row, given.id, reviewer)
    return row


def opinion(row, passed, judge="j"):
    """Store a judge's second opinion without asking one."""
    stored = record(row)
    _, check, standard = subject_of(stored)
    verdict = Verdict(check=check, standard=standard, source="judge", author=judge, passed=passed)
    add_verdicts(Store(), stored.run_id, [(stored.response_id, verdict)])


def history(run_id):
    """Return every verdict that was added to the run after grading, oldest first."""
    return [verdict for _, verdict in later_verdicts(Store(), run_id)]
