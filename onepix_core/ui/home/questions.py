"""Questions that people who are not technical ask, with their answers."""

QUESTIONS = {
    "Does this work on my phone’s face unlock?": (
        "Not like this. The attack needs to edit the file that the model receives, and to see the "
        "model’s scores hundreds of times. A phone offers neither, and it locks after a few failures. We have not "
        "tested one."
    ),
    "Could a speck of dirt make a self-driving car miss a sign?": (
        "Nothing here shows that. These pixels were chosen for one exact picture, and random ones seldom do anything: "
        "try Accidents on the Inspect page. Researchers have fooled sign readers with stickers, which is a different "
        "and much larger change."
    ),
    "Then where is it a real risk?": (
        "Where someone can send files to a model and study its answers, as with a filter for uploads or a check of "
        "documents. An engineer can measure the risk for such a model with `onepix audit`, and lower it with "
        "`onepix harden`."
    ),
    "Why is a person not fooled?": (
        "You see an object, and one dot does not change that. The model adds up many small local clues, and it never "
        "met such a dot in training, so nothing taught it to ignore one."
    ),
    "Is a model that was not fooled safe?": (
        "No. It means that one search found nothing. More pixels, more tries or another kind of attack may work. Even "
        "a proof covers only one pixel, on one picture."
    ),
}
