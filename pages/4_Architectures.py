from onepix_core.ui.architectures.page import show_architectures_page
from onepix_core.ui.frame import show_page

show_page("Architectures", "Are some networks harder to fool than others?", show_architectures_page)
