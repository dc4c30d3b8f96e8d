"""Make a corpus of the paper's size from copies of a CoNLL-U one, to measure time and memory.

Each copy renames a third of the proper nouns, so that the word list grows as a real one does.
The copies teach a network nothing new: never report accuracy on them.
"""

import gzip
import zlib
from pathlib import Path

from tqdm import tqdm

from data_prep.cli import Parser, run_command
from data_prep.files import find_files, plain_suffix, text_pieces

_MARK = "\x01"


def _template(path: Path) -> bytes:
    lines = []
    for line in "".join(text_pieces(path, "utf-8")).split("\n"):
        fields = line.split("\t")
        if len(fields) == 10:
            renamed = fields[4] == "NNP" and zlib.crc32(fields[1].encode()) % 3 == 0
            fields[1:4] = fields[1] + _MARK * renamed, "_", "_"
        lines.append("\t".join(fields))
    return "\n".join(lines).encode()


def main() -> None:
    parser = Parser("benchmarks.large_corpus", __doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("out", type=Path, help="gets a folder for each copy")
    parser.add_argument("--copies", type=int, default=58)
    flags = parser.parse_args()
    files = find_files([flags.corpus], lambda path: plain_suffix(path) == ".conllu", "CoNLL-U")
    for number, path in enumerate(tqdm(files)):
        template = _template(path)
        for copy in range(flags.copies):
            folder = flags.out / f"{copy:02}"
            folder.mkdir(parents=True, exist_ok=True)
            text = template.replace(_MARK.encode(), b"%d" % copy)
            (folder / f"{number:04}.conllu.gz").write_bytes(gzip.compress(text, 1, mtime=0))


if __name__ == "__main__":
    run_command(main)
