"""Tokenizing, stemming, and the word classes that search tells apart. English only."""

import re
import threading
import unicodedata
from functools import lru_cache

from snowballstemmer.english_stemmer import EnglishStemmer  # type: ignore[import-untyped]

_stemmer, _stemmer_lock = EnglishStemmer(), threading.Lock()
# The stemmer would merge these with words that mean something else here.
_NOT_STEMMED = frozenset(
    {"settings", "billing", "pricing", "booking", "listing", "shipping", "shopping", "messaging"}
    | {"organization", "organisation", "production", "productivity", "accounting", "contacts"}
    | {"marketing", "training", "planning", "planner", "news", "personal", "general", "logs"}
)
_TICKET_PREFIX = re.compile(r"^\s*(\[[\w -]{1,20}\]|[A-Z]{2,10}-\d+\b:?)")
_ALIASES = {
    **dict.fromkeys(["pw", "pwd", "passwd"], "password"),
    "prev": "previous",
    "acct": "account",
    "msg": "message",
    "msgs": "message",
    "btn": "button",
    "appt": "appointment",
    "skippable": "skip",
    "graphic": "chart",
    "colour": "color",
    "colours": "color",
    "centre": "center",
}


def tokens(text: str) -> list[str]:
    """Splits text into lower-case words without accents, and clause-separating punctuation."""
    text = _TICKET_PREFIX.sub("", text)
    letters = unicodedata.normalize("NFKD", text.casefold().replace("\u2019", "'"))
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    plain = re.sub(r"\b(?:can'?t|cannot|(?:do|does|did|is|has|have)nt)\b|n't\b", " not", plain)
    plain = re.sub(r"'(?:s|re|ve|ll|d|m)\b", "", plain).replace("e-mail", "email")
    plain = re.sub(r"\bw\b/?", "with ", plain.replace("w/o", "without"))
    return re.findall(r"[^\W_]+|[,;:.!?()+&/]|(?<= )[-\u2013\u2014](?= )", plain)


@lru_cache(maxsize=2**16)
def stem(word: str) -> str:
    if word in _NOT_STEMMED:
        return word
    word = _ALIASES.get(word, word)
    if word.endswith("able") and len(word) > 7:  # Sortable, which the stemmer leaves whole.
        word = word.removesuffix("able")
    with _stemmer_lock:  # The stemmer is stateful, so it is not thread-safe.
        return str(_stemmer.stemWord(word))


def stems(text: str) -> list[str]:
    return [stem(token) for token in tokens(text) if token.isalnum()]


def _stem_set(words: str) -> frozenset[str]:
    return frozenset(stems(words))


STOP_WORDS = _stem_set("""
    a about all also am an and any are as at back be been being between both but by can could did do
    does down each eg either etc even ever every for from get gets getting got had has have he her
    here his how i if in into is it its just less many may me might more most much must my not of
    off on one ones only or other others our out over own per really s she should so some still such
    than that the their them themselves then there these they this those through to too two up us
    very via vs was we were what when where whether which while who whose why will with would yet
    you your yourself
""")

PEOPLE = _stem_set("""
    admin administrator agent anyone applicant attendee author boss buyer ceo client colleague
    coworker creator customer designer developer director donor driver employee everyone executive
    folks founder freelancer guest guy host human kid lady learner manager member merchant newcomer
    owner parent partner patient people person player policyholder prospect reader regulars seller
    shopper somebody someone staff student subscriber teacher tenant tutor user vendor visitor
    volunteer
""")

FILLER = PEOPLE | _stem_set("""
    ability able above accessible action active actually add again allow alongside already anything
    app appear application area asap ask away b2b b2c badge basic basically beautiful below beneath
    beside big bit block bottom box bring btn build business button call capture card central change
    check checkbox chip choose chosen classic clean clearly click collect column come commerce
    common company complete component compose control couple create cta currently data day decent
    dedicated default design desktop detail develop dialog directly display draw dropdown e easily
    easy ecommerce elegant enable end enter entire everything exactly experience facing fallback
    fancy feature few field fill find first flow footer form free friendly full functionality gather
    generate generic give go gonna good great handy happen header heading headline help hey hi hit
    hope icon ideally implement include info information input instead interface internal intuitive
    keep kind kindly know label land large last layout least leave left let like line link little
    location look looking lot love main make manage maybe menu minimal minimalist mobile mock mockup
    modal modern module month neat need new next nice normal nothing now offer old once online open
    option overall page panel part pick picker piece place plain platform please pls plz polished
    popup portal ppl prepare press pretty produce product professional proper properly prototype
    provide public put quick quickly radio reach read regular render responsive return right route
    row saas say screen section see select selector separate service set several shop short show
    side simple simply single site sketch sleek small something somewhere sort spin spot standard
    startup step store straightforward stuff style submit support switch system tab take tap tell
    template text thanks thing think three throw tick tickbox tidy tile tiny title today together
    toggle tool top try type typical ui under underneath unusual use useful usual usually ux version
    view visit wanna want warm way web website week well whatever whip whole wide widget window
    wireframe work would write
""")
"""Words that say that a UI is wanted, but not which one."""

AMBIGUOUS_FILLER = _stem_set("help product")
"""Filler in "help me build a login for our product", but not in "a help page"."""

SCREEN_WORDS = _stem_set("page screen view")

OWNERS = PEOPLE | _stem_set("""
    agency app application bakery bank boutique brand business cafe charity clinic club community
    company console council demo firm gym hotel intranet marketplace mvp network nonprofit
    organisation organization platform portal practice product project restaurant saas salon school
    service shop site software startup store studio suite system team tool university us webshop
    website
""")
"""Who or what a UI is for, as opposed to what it shows."""

CONTROLS = _stem_set(
    "button btn link field input box toggle switch dropdown picker selector icon badge"
)
"""Single controls: a request for a login button should not match a login page."""

WIDGETS = _stem_set("""
    360 3d ai animation ar audio autocomplete barcode biometric bitcoin calculator calendar camera
    captcha carousel chart chat chatbot comment converter countdown crypto csv donut drag editor
    emoji export face facebook fingerprint floor funnel gallery game gantt gauge gif gift graph
    heatmap kanban klarna leaderboard linkedin loyalty magic map meter microsoft newsletter passkey
    paypal pie poll qr reaction recaptcha recommendation recurring referral related saml scanner
    seat signature similar slideshow sticker subtask testimonial timer twitter upload uploader video
    voice wallet webcam zoom
""")
"""Parts that a single word asks for, anywhere in the request."""
