"""Prints markitdown's median CPU seconds for the file in argv[1], once it is imported and warm.

Wall time counts if it is less, since the threads that tell a file's type spin while they wait.
"""
import statistics, sys, time
from markitdown import MarkItDown

converter, times = MarkItDown(), []
while len(times) < 2 or len(times) < 8 and sum(times) < 3:
    wall, cpu = time.perf_counter(), time.process_time()
    assert converter.convert(sys.argv[1]).text_content
    times.append(min(time.perf_counter() - wall, time.process_time() - cpu))
print(statistics.median(times[1:]))
