"""The Architectures page: the same attacks on several models."""

import streamlit as st

from onepix_core.reporting.headlines import architectures_headline
from onepix_core.studies import claims
from onepix_core.ui.architectures.fixed_pixels import show_images_fooled
from onepix_core.ui.architectures.pixels_needed import show_pixels_needed
from onepix_core.ui.parts.claims import show_claims
from onepix_core.ui.parts.own_study import choose_study


def show_architectures_page() -> None:
    with st.container(key="study"):
        if study := choose_study("architectures", "Compare models on the same images", architectures_headline):
            (show_pixels_needed if claims.seeks_fewest(study) else show_images_fooled)(study)
            show_claims(claims.resnet_and_vit_are_most_robust(study), claims.easy_images_have_small_margins(study))
