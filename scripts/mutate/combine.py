"""combine.py SUBJECT: prints one unit with all its mutants, each in a namespace and with a function for main.cu."""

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


def unit_of(path: Path) -> str:
    """Each header is included first, so that its guard keeps it out of the namespaces."""
    mutants = mutants_of(path)
    parts = [*re.findall("#include .*", mutants[0].text), OTHER_STREAM]
    for mutant in mutants:
        body = mutant.text.replace("int main()", "int run()").rstrip().removesuffix("}")
        parts.append(f'namespace in_{mutant.symbol} {{\n#line 1 "{path}"\n{body}return 0; }} }}')
        parts.append(f'extern "C" int {mutant.symbol}() {{ return in_{mutant.symbol}::run(); }}')
    return "\n".join(parts)


if __name__ == "__main__":
    print(unit_of(Path(sys.argv[1])))
