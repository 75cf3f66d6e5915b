"""Prints markitdown's median seconds for the file in argv[1], once it is imported and warm."""
import statistics, sys, time
from markitdown import MarkItDown

converter, times = MarkItDown(), []
while len(times) < 2 or len(times) < 8 and sum(times) < 3:
    began = time.perf_counter()
    assert converter.convert(sys.argv[1]).text_content
    times.append(time.perf_counter() - began)
print(statistics.median(times[1:]))
