"""The original study's claims, each with its verdict and its evidence."""

from html import escape

import streamlit as st

from onepix_core.reporting.claims import STATEMENTS, evidence, verdict_in_words
from onepix_core.studies.claims import Claim


def show_claims(*claims: Claim) -> None:
    st.subheader("What the original study claimed", anchor=False)
    for claim in claims:
        items = "".join(f"<li>{escape(line)}</li>" for line in evidence(claim))
        st.html(
            f'<div class="claim">{escape(STATEMENTS[claim.id])} <b>{escape(verdict_in_words(claim))}.</b>'
            f"<details><summary>The evidence</summary><ul>{items}</ul></details></div>"
        )
    st.caption("The claims are those of habr.com/ru/articles/932934, in our words.")
