"""combine.py SUBJECT: prints one program with all its mutants. `PROGRAM NUMBER` runs one, and 0 is the control."""

import re
import sys
from pathlib import Path

from operators import mutants_of

OTHER_STREAM = """
inline cudaStream_t other_stream() {
    static cudaStream_t stream;
    if (!stream) cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    return stream;
}"""


def program_of(path: Path) -> str:
    """Each header is included first, so that its guard keeps it out of the namespaces."""
    mutants = mutants_of(path)
    parts = ["#include <cstdlib>", *re.findall("#include .*", mutants[0].text), OTHER_STREAM]
    for mutant in mutants:
        body = mutant.text.replace("int main()", "int run()").rstrip().removesuffix("}")
        parts.append(f'namespace mutant_{mutant.number} {{\n#line 1 "{path}"\n{body}return 0; }} }}')
    runs = ", ".join(f"mutant_{mutant.number}::run" for mutant in mutants)
    parts.append(f"int main(int, char **argv) {{ int (*runs[])() = {{{runs}}}; return runs[atoi(argv[1])](); }}")
    return "\n".join(parts)


if __name__ == "__main__":
    print(program_of(Path(sys.argv[1])))
