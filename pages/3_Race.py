from onepix_core.ui.frame import show_page
from onepix_core.ui.race.page import show_race_page

show_page("Race", "Which optimizer needs the fewest tries? One image live, and hundreds below.", show_race_page)
