"""Compare the learners on a file of your own: python own_table.py FILE [TARGET]"""

import sys

import tercet

path, target = sys.argv[1], sys.argv[2] if len(sys.argv) > 2 else None

result = tercet.compare(path, target)
print(result)

result.best.save("best.tercet")
result.report("report.html")
print("Wrote best.tercet and report.html")
