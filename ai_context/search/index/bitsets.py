"""Sets of documents as Python integers, and arithmetic on all documents at once.

Bit n of a set is document n. A column of numbers, one per document, is a list of such sets:
the first holds every number's lowest binary digit, and so on. Adding two columns is then a few
dozen big-integer operations, however many documents match.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

Column = list[int]


def from_numbers(numbers: Iterable[int], limit: int) -> int:
    """Return the set of these numbers, none of which may be above `limit`."""
    packed = bytearray(limit // 8 + 1)
    for number in numbers:
        packed[number >> 3] |= 1 << (number & 7)
    return int.from_bytes(packed, "little")


def from_ranges(ranges: Iterable[tuple[int, int]], limit: int) -> int:
    """Return the set of the numbers in these ranges, each given as a start and an end."""
    digits = bytearray(b"0") * (limit + 1)
    for start, end in ranges:
        digits[start:end] = b"1" * (end - start)
    return int(digits[::-1], 2)


def range_counter(documents: int, limit: int) -> Callable[[int, int], int]:
    """Return a function that quickly counts the set's numbers from a start up to an end."""
    packed = documents.to_bytes(limit // 8 + 1, "little")

    def count(start: int, end: int) -> int:
        part = int.from_bytes(packed[start >> 3 : (end >> 3) + 1], "little") >> (start & 7)
        return (part & ((1 << (end - start)) - 1)).bit_count()

    return count


def members(documents: int) -> Iterator[int]:
    """Yield the numbers in a set, from the highest down."""
    digits = bin(documents)
    at = digits.find("1")
    while at > 0:
        yield len(digits) - 1 - at
        at = digits.find("1", at + 1)


def last(documents: int, count: int) -> int:
    """Return the set of a set's `count` highest numbers."""
    numbers = list(islice(members(documents), count))
    return documents >> numbers[-1] << numbers[-1] if numbers else 0


def tester(documents: int, limit: int) -> Callable[[int], int]:
    """Return a function that quickly tests whether a number up to `limit` is in the set."""
    # Testing one bit of a big integer copies it; testing one of its bytes does not.
    packed = documents.to_bytes(limit // 8 + 1, "little")
    return lambda number: packed[number >> 3] >> (number & 7) & 1


def constant(documents: int, value: int) -> Column:
    """Return a column that holds `value` for these documents, and 0 for the others."""
    return [documents if value >> digit & 1 else 0 for digit in range(value.bit_length())]


def add(total: Column, addend: Column, shift: int = 0) -> None:
    """Add `addend << shift` to `total`, in place."""
    carry = 0
    digit = shift
    while carry or digit - shift < len(addend):
        total += [0] * (digit + 1 - len(total))
        a = total[digit]
        b = addend[digit - shift] if digit - shift < len(addend) else 0
        differ = a ^ b
        total[digit] = differ ^ carry
        carry = (a & b) | (differ & carry)
        digit += 1


def total(addends: Iterable[tuple[int, int]]) -> Column:
    """Return the sum of many sets, each given with the binary digit at which it counts."""
    waiting: list[list[int]] = []  # by digit; sets wait until three can be added at once
    for documents, digit in addends:
        while True:
            waiting += [[] for _ in range(digit + 1 - len(waiting))]
            if len(waiting[digit]) < 2:
                waiting[digit].append(documents)
                break
            a, b = waiting[digit]
            differ = a ^ b
            waiting[digit] = [differ ^ documents]
            documents = (a & b) | (differ & documents)  # the carry
            digit += 1
    result: Column = []
    for digit, sets in enumerate(waiting):
        for documents in sets:
            add(result, [documents], digit)
    return result


def multiply(left: Column, right: Column) -> Column:
    product: Column = []
    for shift, documents in enumerate(right):
        if documents:
            add(product, [digit & documents for digit in left], shift)
    return product


def highest(column: Column, among: int, count: int) -> tuple[int, int]:
    """Return the documents that are surely among the `count` highest, and those that tie."""
    sure = 0
    tied = among
    for digit in reversed(column):
        above = tied & digit
        if (sure | above).bit_count() > count:
            tied = above
        else:
            sure |= above
            tied ^= above
    return sure, tied
