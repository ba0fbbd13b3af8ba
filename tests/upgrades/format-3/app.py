import eitherway as ew


@ew.decision(prompt="Route this support ticket.", max_disagreement=0.3, audit=0)
def route(text: str) -> ew.Ruling[str]:
    if "refund" in text:
        return ew.unsure("billing", rule="refund", score=0.9)
    return ew.unsure("other", rule="no-keyword", score=0.1)


@ew.decision(prompt="Is it about money?", learn="model", max_disagreement=0.3, audit=0)
def is_money(text: str) -> bool:
    return False


@ew.decision(prompt="Is it urgent?", learn="both", partition="tenant", max_disagreement=0.3)
def is_urgent(tenant: str, text: str) -> bool | None:
    return None


@ew.decision(prompt="Name the topic.", cache=10**9, budget=ew.Budget(calls=100, per="month"))
def topic(text: str) -> str:
    return "other"
