const slides = [...document.querySelectorAll(".slide")];
const notes = document.getElementById("notes");
const help = document.getElementById("help");
// The speaker's window is this same page, showing only the notes. The two talk by messages, so either may be reloaded.
const isSpeaker = location.search === "?notes";
let current = 0;
let speaker = null;

function go(index) {
  current = Math.max(0, Math.min(slides.length - 1, index));
  slides.forEach((slide, i) => slide.classList.toggle("current", i === current));
  history.replaceState(null, "", "#" + (current + 1));
  notes.innerHTML = slides[current].querySelector("template").innerHTML;
  speaker?.postMessage(current, "*");
  fit();
}

function fit() {
  const scale = Math.min(innerWidth / 1280, (innerHeight - notes.offsetHeight) / 720);
  document.documentElement.style.setProperty("--scale", scale);
}

function openSpeaker() {
  speaker = open(`?notes#${current + 1}`, "speaker", "width=760,height=560");
  if (!speaker) alert("Allow this page to open a window, or press N for the notes.");
}

const next = () => go(current + 1);
const back = () => go(current - 1);
const keys = {
  arrowright: next, arrowdown: next, pagedown: next, " ": next,
  arrowleft: back, arrowup: back, pageup: back,
  home: () => go(0),
  end: () => go(slides.length - 1),
  s: openSpeaker,
  n: () => { notes.hidden = !notes.hidden; fit(); },
  f: () => document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen(),
  h: () => help.open ? help.close() : help.showModal(),
};

onkeydown = (event) => {
  const key = event.key.toLowerCase();
  if (!keys[key] || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  if (isSpeaker) opener?.postMessage(key, "*");
  else keys[key]();
};

if (isSpeaker) {
  document.title = "Notes";
  document.body.className = "speaker";
  notes.hidden = false;
  setInterval(() => opener?.postMessage("", "*"), 500); // so that a reloaded deck finds this window again
  onmessage = ({ source, data }) => source === opener && data !== current && go(data);
} else {
  onmessage = ({ source, data }) => {
    if (source?.opener !== window) return;
    speaker = source;
    keys[data]?.();
    speaker.postMessage(current, "*");
  };
}

const followAddress = () => go((parseInt(location.hash.slice(1)) || 1) - 1);
onresize = fit;
onhashchange = followAddress;
help.onclick = () => help.close();
document.querySelector("main").onclick = (event) => {
  if (getSelection().isCollapsed) (event.clientX < innerWidth / 4 ? back : next)();
};
followAddress();
