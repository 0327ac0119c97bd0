from onepix_core.ui.defences.page import show_defences_page
from onepix_core.ui.frame import set_up_page

set_up_page("Defences · onepix", "What really helps? One image live, and hundreds below.")
show_defences_page()
