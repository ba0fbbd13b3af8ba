"""Where in the outline a sentence has got to, and how a part is added there."""

from collections.abc import Sequence

from eitherway.apps.compose._language.phrases import INTRODUCERS, Word
from eitherway.apps.compose._language.sections import GROUPED, OF_ITEMS, Outline, Part, Section
from eitherway.apps.compose._language.terms import Term


class Cursor:
    """The state of one sentence. What a term sets here holds for the list that follows it."""

    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        self.main, last = outline.sections[0], outline.sections[-1]
        # "It opens a modal. Show the heading…" goes on in the modal.
        is_only_opened = all(part.type == "button" for part in self.main.parts)
        is_in_dialog = last.layout == "dialog" and (is_only_opened or not last.parts)
        self.section = last if is_in_dialog else self.main
        self.group: Part | None = None
        """The tab or step whose fields are being listed."""
        self.lead: Sequence[Word] = ()
        """The noun that the list belongs to: "footer", in "Footer: Back and Next"."""
        self.run: list[tuple[Term, Part]] = []
        """The list so far."""
        self.type: str | None = None
        """The type that a plural such as "Buttons:" gives to its list."""
        self.options_of: Part | None = None
        self.is_naming = False
        """Whether the list names a board's columns, or tabs, steps or links."""
        self.is_sampling = False
        """Whether the list names a list's items, and not their fields."""
        self.is_per_item = False
        self.is_closed = False
        """Whether the list has had its "and"."""
        self.is_in_remark = False
        """Whether the list belongs to a remark: "grouped by day, week or month"."""
        self.is_describing = False
        """Whether the rest of the sentence is about something: "late ones are shown with…"."""
        self._listed = {one for one in outline.sections if len(one.details or one.parts) > 1}

    @property
    def last(self) -> Part | None:
        return self.run[-1][1] if self.run else None

    @property
    def has_its_fields(self) -> bool:
        """Whether an earlier sentence listed the fields of this section's items."""
        return self.section in self._listed and self.section.layout in (*OF_ITEMS, "board")

    def advance(self, term: Term) -> None:
        """Ends the lists that this term cannot belong to."""
        opener = term.phrase.opener
        is_introduced = opener in INTRODUCERS
        is_new = not opener or (term.has_article and not is_introduced)
        is_an_input = term.type and not (self.is_naming and len(term.phrase.words) == 1)
        if is_new or is_an_input or (self.is_closed and opener not in ("next", "with")):
            self.type = self.options_of = None
            self.is_naming &= is_introduced and not is_an_input
            self.is_sampling &= is_introduced and not is_an_input
        if self.is_closed and is_new and not self.is_per_item:
            self.section, self.group = self.main, None
        if is_new or is_introduced:
            self.is_in_remark = False
        if opener in ("is", "are"):
            self.is_describing |= term.phrase.words[0].is_participle
        elif term.lead_in and not term.has_article and term.lead_in[0].key == "show":
            self.is_describing = self.is_in_remark = False
        self.is_closed = opener in ("and", "or") or (self.is_closed and not is_introduced)
        if term.is_each and (term.phrase.leads or not term.role):
            self.enter_items()

    def start_list(self) -> None:
        self.run, self.is_closed = [], False

    def enter(self, section: Section) -> None:
        self.outline.include(section)
        self.section, self.group, self.type, self.is_per_item = section, None, None, False
        self.is_naming = section.layout in (*GROUPED, "navigation") and not section.parts
        self.start_list()

    def enter_items(self) -> None:
        """Goes to the section whose items "each" speaks of."""
        with_items = [s for s in self.outline.sections if s.layout in (*OF_ITEMS, *GROUPED)]
        if with_items and self.section not in with_items:
            self.section = with_items[-1]
        self.outline.has_items |= not with_items
        self.is_per_item, self.is_naming = True, False

    def add(self, term: Term, part: Part) -> Part:
        """Adds a part to the current section, unless it has one of that name."""
        section = self.section
        part.is_per_item = self.is_per_item or term.is_each
        is_detail = section.layout in GROUPED and not self.is_naming and part.type != "button"
        parts = section.details if is_detail else section.parts
        if is_detail and self.group and self.group is not section.parts[0]:
            self.group.options.append(part.label)
        elif known := find(parts, part.label):
            part = known
        else:
            parts.append(part)
        self.run.append((term, part))
        return part


def find(parts: list[Part], label: str) -> Part | None:
    return next((part for part in parts if part.label.casefold() == label.casefold()), None)
