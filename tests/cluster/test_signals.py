"""SIGHUP ends no rank."""

import os
import signal

from networks import of_each_rank
from servers import until

from tensorweir import ops


def test_a_job_goes_on_after_sighup(job, session, ranks):
    for rank in range(ranks):
        os.kill(job.pid(rank), signal.SIGHUP)
    until(lambda: job.log().count("SIGHUP") == ranks)
    assert of_each_rank(session, ops.collective_rank()[0]).tolist() == list(range(ranks))
