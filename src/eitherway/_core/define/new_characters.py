"""The characters that Unicode has added since Python 3.11, whose `repr` escapes them."""

import functools

# For a new Python, add the code points for which its `str.isprintable` has become true.
ADDED_IN = {
    15.0: """
        CF3 ECE 10EFD-10EFF 1123F-11241 11B00-11B09 11F00-11F10 11F12-11F3A 11F3E-11F59 1342F
        13440-13455 1B132 1B155 1D2C0-1D2D3 1DF25-1DF2A 1E030-1E06D 1E08F 1E4D0-1E4F9 1F6DC
        1F774-1F776 1F77B-1F77F 1F7D9 1FA75-1FA77 1FA87-1FA88 1FAAD-1FAAF 1FABB-1FABD 1FABF
        1FACE-1FACF 1FADA-1FADB 1FAE8 1FAF7-1FAF8 2B739 31350-323AF
    """,
    15.1: """
        2FFC-2FFF 31EF 2EBF0-2EE5D
    """,
    16.0: """
        897 1B4E-1B4F 1B7F 1C89-1C8A 2427-2429 31E4-31E5 A7CB-A7CD A7DA-A7DC 105C0-105F3 10D40-10D65
        10D69-10D85 10D8E-10D8F 10EC2-10EC4 10EFC 11380-11389 1138B 1138E 11390-113B5 113B7-113C0
        113C2 113C5 113C7-113CA 113CC-113D5 113D7-113D8 113E1-113E2 116D0-116E3 11BC0-11BE1
        11BF0-11BF9 11F5A 13460-143FA 16100-16139 16D40-16D79 18CFF 1CC00-1CCF9 1CD00-1CEB3
        1E5D0-1E5FA 1E5FF 1F8B2-1F8BB 1F8C0-1F8C1 1FA89 1FA8F 1FABE 1FAC6 1FADC 1FADF 1FAE9
        1FBCB-1FBEF
    """,
}


@functools.cache
def unicode_versions() -> dict[int, float]:
    """Map each new character's code point to the version of Unicode that added it."""
    return {
        code: version
        for version, spans in ADDED_IN.items()
        for ends in (span.split("-") for span in spans.split())
        for code in range(int(ends[0], 16), int(ends[-1], 16) + 1)
    }
