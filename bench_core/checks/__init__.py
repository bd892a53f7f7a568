"""Named checks, and the grader that gives a task its checks and makes one verdict of them."""
