import asyncio
import threading

from zslearn.server.batching import Batcher, Overloaded


def while_busy(jobs, batch_size=100, most_waiting=100):
    """The outcomes of jobs that arrive during an earlier one, and the batches that they ran in."""
    busy, done, batches = threading.Event(), threading.Event(), []

    def work(batch):
        busy.set()
        done.wait()
        batches.append(batch)
        if "bad" in batch:
            raise ValueError("bad job")
        return [job.upper() for job in batch]

    async def arrive():
        batcher = Batcher(work, batch_size, most_waiting)
        first = asyncio.create_task(batcher("first"))
        await asyncio.to_thread(busy.wait)
        later = [asyncio.create_task(batcher(job)) for job in jobs]
        await asyncio.sleep(0)
        done.set()
        assert await first == "FIRST"
        return await asyncio.gather(*later, return_exceptions=True)

    return asyncio.run(arrive()), batches[1:]


def test_jobs_that_wait_run_together_up_to_the_batch_size():
    outcomes, batches = while_busy(["a", "bb", "c", "d", "e"], batch_size=4)
    assert outcomes == ["A", "BB", "C", "D", "E"] and batches == [["a", "bb", "c"], ["d", "e"]]


def test_a_bad_job_fails_alone():
    (before, bad, after), _ = while_busy(["a", "bad", "c"])
    assert (before, str(bad), after) == ("A", "bad job", "C")


def test_the_queue_is_bounded():
    (*taken, refused), _ = while_busy("abc", most_waiting=2)
    assert taken == ["A", "B"] and isinstance(refused, Overloaded)


def test_threads_share_the_waiting_jobs():
    together, batches = threading.Barrier(2, timeout=30), []

    def work(batch):
        batches.append(batch)
        if len(batches) <= 2:
            together.wait()
        return [job.upper() for job in batch]

    async def arrive():
        batcher = Batcher(work, 100, 100, threads=2)
        return await asyncio.gather(*map(batcher, "abcdefgh"))

    assert asyncio.run(arrive()) == list("ABCDEFGH") and max(map(len, batches)) <= 4
