from onepix_core.ui.defences.page import show_defences_page
from onepix_core.ui.frame import show_page

show_page("Defences", "What really helps? One image live, and hundreds below.", show_defences_page)
