"""The original study's claims, each with its verdict and its evidence."""

from html import escape

import streamlit as st

from onepix_core.studies.claims import Claim


def show_claims(*claims: Claim) -> None:
    st.subheader("What the original study claimed", anchor=False)
    for claim in claims:
        evidence = "".join(f"<li>{escape(line)}</li>" for line in claim.evidence)
        st.html(
            f'<div class="claim">{escape(claim.text)} <b>{escape(claim.verdict)}.</b>'
            f"<details><summary>The evidence</summary><ul>{evidence}</ul></details></div>"
        )
    st.caption("The claims are those of habr.com/ru/articles/932934, in our words.")
