from onepix_core.ui.attack.page import show_attack_page
from onepix_core.ui.attack.sharing import follow_link
from onepix_core.ui.frame import show_page

follow_link()
show_page("Attack", "Can a few pixels change the model’s answer? Pick an image and watch the search.", show_attack_page)
