// The page works without this. It adds "select all", and brings the keyboard to a notice.
document.querySelector(".notice")?.focus();

const all = document.getElementById("all");
if (all) {
  const boxes = [...all.form.querySelectorAll("input[name=id]")];
  const update = event => {
    if (event?.target === all) boxes.forEach(box => (box.checked = all.checked));
    const ticked = boxes.filter(box => box.checked).length;
    all.checked = ticked === boxes.length;
    all.indeterminate = ticked > 0 && !all.checked;
    document.getElementById("ticked").textContent = ticked ? `${ticked} selected` : "Select all";
    all.form.querySelector(".selection .buttons").classList.toggle("idle", !ticked);
  };
  all.hidden = false;
  all.form.addEventListener("change", update);
  addEventListener("pageshow", update);
  update();
}
