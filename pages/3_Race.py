from onepix_core.ui.frame import set_up_page
from onepix_core.ui.race.page import show_race_page

set_up_page("Race · onepix", "Which optimizer needs the fewest tries? One image live, and hundreds below.")
show_race_page()
