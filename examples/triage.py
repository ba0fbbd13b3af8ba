"""A bank's support router: keywords where they are reliable, a model for the rest.

    eitherway run examples/triage.py:route examples/messages.csv

The intents are those of Banking77 (PolyAI, CC BY 4.0), spelt as it spells them. The keywords were
checked on its `train` split only: a sure rule matched people's labels over nine times in ten.
"""

import re
from typing import Literal

import eitherway as ew

Intent = Literal[
    "activate_my_card", "age_limit", "apple_pay_or_google_pay", "atm_support",
    "automatic_top_up", "balance_not_updated_after_bank_transfer",
    "balance_not_updated_after_cheque_or_cash_deposit", "beneficiary_not_allowed",
    "cancel_transfer", "card_about_to_expire", "card_acceptance", "card_arrival",
    "card_delivery_estimate", "card_linking", "card_not_working", "card_payment_fee_charged",
    "card_payment_not_recognised", "card_payment_wrong_exchange_rate", "card_swallowed",
    "cash_withdrawal_charge", "cash_withdrawal_not_recognised", "change_pin",
    "compromised_card", "contactless_not_working", "country_support", "declined_card_payment",
    "declined_cash_withdrawal", "declined_transfer", "direct_debit_payment_not_recognised",
    "disposable_card_limits", "edit_personal_details", "exchange_charge", "exchange_rate",
    "exchange_via_app", "extra_charge_on_statement", "failed_transfer", "fiat_currency_support",
    "get_disposable_virtual_card", "get_physical_card", "getting_spare_card",
    "getting_virtual_card", "lost_or_stolen_card", "lost_or_stolen_phone",
    "order_physical_card", "passcode_forgotten", "pending_card_payment",
    "pending_cash_withdrawal", "pending_top_up", "pending_transfer", "pin_blocked",
    "receiving_money", "Refund_not_showing_up", "request_refund", "reverted_card_payment?",
    "supported_cards_and_currencies", "terminate_account", "top_up_by_bank_transfer_charge",
    "top_up_by_card_charge", "top_up_by_cash_or_cheque", "top_up_failed", "top_up_limits",
    "top_up_reverted", "topping_up_by_card", "transaction_charged_twice",
    "transfer_fee_charged", "transfer_into_account", "transfer_not_received_by_recipient",
    "transfer_timing", "unable_to_verify_identity", "verify_my_identity",
    "verify_source_of_funds", "verify_top_up", "virtual_card_not_working", "visa_or_mastercard",
    "why_verify_identity", "wrong_amount_of_cash_received",
    "wrong_exchange_rate_for_cash_withdrawal",
]  # fmt: skip

# The first rule that matches answers.
SURE: list[tuple[str, str, Intent]] = [
    ("wallet", r"\b(apple|google) ?(pay|watch)", "apple_pay_or_google_pay"),
    ("passcode", r"\bpass ?code|\bpassword", "passcode_forgotten"),
    ("contactless", r"\bcontactless", "contactless_not_working"),
    ("auto-top-up", r"\bauto(matic(ally)?)?\b.*\btop|\btop.*\bautomatic", "automatic_top_up"),
    ("close-account", r"\b(delete|close|terminate)\b.*\baccount", "terminate_account"),
    ("expiry", r"\bexpir", "card_about_to_expire"),
    ("charged-twice", r"\b(twice|duplicate|double[- ]charge)", "transaction_charged_twice"),
    ("change-pin", r"\bchange\b.*\bpin\b", "change_pin"),
    ("pin-blocked", r"\b(un)?block.*\bpin\b|\bpin\b.*block", "pin_blocked"),
    ("age", r"\bhow old\b|\bage\b", "age_limit"),
    ("activate", r"\bactivat", "activate_my_card"),
]

# Each of these words belongs to several intents, so its rule only offers a fallback.
GUESSES: list[tuple[str, str, Intent]] = [
    ("card-network", r"\bvisa\b|\bmaster ?card", "visa_or_mastercard"),
    ("lost-card", r"\b(lost|stolen)\b.*\bcard|\bcard\b.*\b(lost|stolen)", "lost_or_stolen_card"),
    ("refund", r"\brefund", "request_refund"),
    ("exchange-rate", r"\bexchange rate", "exchange_rate"),
]


@ew.decision(prompt="Name the intent of this message to a bank's support team.", deadline=5.0)
def route(text: str) -> ew.Ruling[Intent | None]:
    """The message's intent, or None to leave it for a person."""
    for trust, rules in ((ew.sure, SURE), (ew.unsure, GUESSES)):
        for name, pattern, intent in rules:
            if re.search(pattern, text, re.IGNORECASE):
                return trust(intent, rule=name)
    return ew.unsure(None, rule="no-keyword")
